#include "stages/support/stage.hpp"

#include <algorithm>

namespace edgepipe {
namespace {

std::vector<StageType>& registry() {
  static std::vector<StageType> types;
  return types;
}

}  // namespace

const std::vector<StageType>& stage_types() { return registry(); }

StageRegistration::StageRegistration(StageType type) {
  const auto place = std::ranges::lower_bound(registry(), type.name, {}, &StageType::name);
  registry().insert(place, std::move(type));
}

}  // namespace edgepipe
