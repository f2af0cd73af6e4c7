#include "stages/support/parameter.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

std::string wording(Flag /*flag*/) { return "true or false"; }

std::string wording(const Integer& type) {
  return fmt::format("{} whole number from {} to {}", type.odd ? "an odd" : "a", type.min,
                     type.max);
}

std::string wording(const Number& type) {
  return fmt::format("a number from {} to {}", type.min, type.max);
}

std::string wording(const Quantity& type) {
  const auto with_unit = [&](double value) {
    const Quantity::Unit* best = &type.units.front();
    for (const Quantity::Unit& unit : type.units) {
      const double count = value / unit.size;
      if (count >= 1 && std::abs(count - std::round(count)) < 1e-6) best = &unit;
    }
    return fmt::format("{:g}{}", value / best->size, best->name);
  };
  return fmt::format("{} from {} to {}", type.noun, with_unit(type.range.min),
                     with_unit(type.range.max));
}

std::string wording(const Choice& type) { return "one of " + join(type.names); }

std::string wording(const Text& type) {
  return fmt::format("one line of text, of up to {} bytes", type.max_bytes);
}

std::string wording(const Grid& type) {
  return fmt::format("rows of numbers, of odd width and height up to {}", type.max_side);
}

template <typename Scalar>
std::string yaml(const Scalar& value) {
  return fmt::format("{}", value);
}

template <typename Item>
std::string yaml(const std::vector<Item>& items) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), [](const Item& item) { return yaml(item); });
  return "[" + join(texts) + "]";
}

}  // namespace

Quantity Quantity::seconds(double min, double max) {
  return {"a duration",
          {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}},
          {min, max}};
}

Quantity Quantity::bytes(double min, double max) {
  return {"a size",
          {{"kB", 1e3},
           {"KiB", 0x1p10},
           {"MB", 1e6},
           {"MiB", 0x1p20},
           {"GB", 1e9},
           {"GiB", 0x1p30},
           {"TB", 1e12}},
          {min, max}};
}

Quantity Quantity::bits_per_second(double min, double max) {
  return {"a bit rate", {{"bps", 1}, {"kbps", 1e3}, {"Mbps", 1e6}}, {min, max}};
}

std::string describe(const ParameterType& type) {
  return std::visit([](const auto& held) { return wording(held); }, type);
}

std::string describe(const Value& value) {
  return std::visit([](const auto& held) { return yaml(held); }, value);
}

}  // namespace edgepipe
