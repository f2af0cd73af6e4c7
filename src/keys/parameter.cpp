#include "keys/parameter.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

struct NamedColor {
  std::string_view name;
  Color::Rgb rgb;
};

constexpr std::array<NamedColor, 7> kColors{{{"black", {0, 0, 0}},
                                             {"gray", {128, 128, 128}},
                                             {"white", {255, 255, 255}},
                                             {"red", {255, 0, 0}},
                                             {"green", {0, 255, 0}},
                                             {"blue", {0, 0, 255}},
                                             {"yellow", {255, 255, 0}}}};

std::string wording(Flag /*flag*/) { return "true or false"; }

std::string wording(const Integer& type) {
  return fmt::format("{} whole number from {} to {}", type.odd ? "an odd" : "a", type.min,
                     type.max);
}

std::string wording(const Number& type) {
  return fmt::format("a number from {} to {}", type.min, type.max);
}

std::string wording(const Quantity& type) {
  return fmt::format("{} from {} to {}", type.noun, type.with_unit(type.range.min),
                     type.with_unit(type.range.max));
}

std::string wording(const Choice& type) { return "one of " + join(type.names); }

std::string wording(const Text& type) {
  return fmt::format("one line of text, of up to {} bytes", type.max_bytes);
}

std::string wording(NameList /*list*/) {
  return fmt::format("a list of 1 to {} names", NameList::kMaxNames);
}

std::string wording(const Grid& type) {
  return fmt::format("rows of numbers, of odd width and height up to {}", type.max_side);
}

std::string wording(const Tuples& type) { return "a list of " + type.form; }

std::string wording(Outlines /*outlines*/) {
  return fmt::format("a list of up to {} polygons, each a list of 3 to {} points [x, y]",
                     Outlines::kMaxPolygons, Outlines::kMaxPoints);
}

std::string wording(Path /*path*/) { return "a file's name"; }

std::string wording(Color /*color*/) {
  return "\"#rrggbb\" in quotes, or one of " + join(names_of(kColors));
}

std::string wording(NamedValues /*values*/) {
  return fmt::format(
      "a mapping of up to {} names, each to true, false, a number or a list of up to {} numbers",
      NamedValues::kMaxNames, NamedValues::kMaxListLength);
}

std::string wording(Identifier /*identifier*/) { return "a name of letters, digits and _"; }

std::string yaml(const Constants& constants) { return "{" + join(names_of(constants)) + "}"; }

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

std::optional<Color::Rgb> Color::parse(const std::string& text) {
  if (const NamedColor* known = find_named(kColors, text == "grey" ? "gray" : text))
    return known->rgb;
  if (text.size() != 7 || text[0] != '#' ||
      text.find_first_not_of("0123456789abcdef", 1) != std::string::npos) {
    return std::nullopt;
  }
  const int packed = std::stoi(text.substr(1), nullptr, 16);
  return Rgb{packed >> 16, packed >> 8 & 0xff, packed & 0xff};
}

std::map<std::string, Color::Rgb> Color::by_name() {
  std::map<std::string, Rgb> colors;
  for (const auto& [name, rgb] : kColors) colors.emplace(name, rgb);
  return colors;
}

std::string Quantity::with_unit(double value) const {
  const Unit* best = &units.front();
  for (const Unit& unit : units) {
    const double count = value / unit.size;
    if (count >= 1 && std::abs(count - std::round(count)) < 1e-6) best = &unit;
  }
  return fmt::format("{:g}{}", value / best->size, best->name);
}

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

std::string describe(const Parameter& parameter, const Value& value) {
  const auto* quantity = std::get_if<Quantity>(&parameter.type);
  return quantity != nullptr ? quantity->with_unit(std::get<double>(value)) : describe(value);
}

bool is_flat(const Rows& points) {
  const auto offset = [&](const std::vector<double>& point) {
    return std::array{point[0] - points[0][0], point[1] - points[0][1]};
  };
  const auto far = offset(*std::ranges::max_element(points, {}, [&](const auto& point) {
    return std::hypot(offset(point)[0], offset(point)[1]);
  }));
  return std::ranges::all_of(points, [&](const auto& point) {
    return std::abs(offset(point)[0] * far[1] - offset(point)[1] * far[0]) < 1e-12;
  });
}

}  // namespace edgepipe
