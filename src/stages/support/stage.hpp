#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stages/support/parameter.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// A configured stage. Once the input's format is known, it adds its steps to the recipe and
/// returns the picture that they make.
using Stage = std::function<Picture(Recipe&, const Picture& input)>;

struct StageType {
  std::string name;
  std::string summary;  ///< One line.
  std::string details;  ///< What it acts on, what it gives, and how exactly.
  std::string example;  ///< Its parameters, as a pipeline file would have them.
  std::vector<Parameter> parameters;
  Stage (*configure)(const Arguments&);  ///< May throw `ArgumentError`, as may its result.
};

/// Every stage type, by name.
const std::vector<StageType>& stage_types();

/// A stage's file defines one of these to join `stage_types`.
struct StageRegistration {
  explicit StageRegistration(StageType type);
};

}  // namespace edgepipe
