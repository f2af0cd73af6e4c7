#include "stages/support/stage.hpp"

#include <algorithm>

namespace edgepipe {
namespace {

std::vector<StageType>& registry() {
  static std::vector<StageType> types;
  return types;
}

}  // namespace

Parameter objects_parameter() {
  return {"objects",
          Text{256},
          {},
          "The stage that gives them; the nearest on the way here if left out."};
}

Takes takes_from_key(const Arguments& arguments, Gives kind) {
  const std::string key = objects_parameter().name;
  return {kind, arguments.find<std::string>(key).value_or(""), key};
}

const std::vector<StageType>& stage_types() { return registry(); }

std::vector<Parameter> clock_parameters() {
  return {{"fps",
           Number{0.1, 1000},
           {},
           "The rate of the result. If left out, the highest of the inputs'."},
          {"timeout", Quantity::seconds(0.1, 600), 2.0,
           "A camera that gives no frame for this long is dead."}};
}

Timing::OwnClock own_clock_of(const Arguments& arguments) {
  return {arguments.find<double>("fps"), from_seconds(arguments.get<double>("timeout"))};
}

StageRegistration::StageRegistration(StageType type) {
  const auto place = std::ranges::lower_bound(registry(), type.name, {}, &StageType::name);
  registry().insert(place, std::move(type));
}

}  // namespace edgepipe
