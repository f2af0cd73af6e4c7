#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

struct Input {
  std::string name;
  Picture picture;  ///< Without planes while its camera is dead.
};

using Inputs = std::vector<Input>;

/// A configured stage. Once the formats of its input or inputs are known, it adds its steps to the
/// recipe and returns the picture that they make.
class Stage {
 public:
  template <std::invocable<Recipe&, const Picture&> Plan>
  Stage(Plan plan)
      : plan_([plan = std::move(plan)](Recipe& recipe, const Inputs& inputs) {
          return plan(recipe, inputs.front().picture);
        }) {}

  template <std::invocable<Recipe&, const Inputs&> Plan>
  Stage(Plan plan) : plan_(std::move(plan)) {}

  Picture plan(Recipe& recipe, const Inputs& inputs) const { return plan_(recipe, inputs); }

  std::vector<std::filesystem::path> included_files;  ///< Read besides those that its keys name.
  std::vector<std::string> warnings;                  ///< About those files, or the ones named.

 private:
  std::function<Picture(Recipe&, const Inputs&)> plan_;
};

struct StageType {
  std::string name;
  std::string summary;  ///< One line.
  std::string details;  ///< What it acts on, what it gives, and how exactly.
  std::string example;  ///< Its parameters, as a pipeline file would have them.
  std::vector<Parameter> parameters;
  Stage (*configure)(const Arguments&);  ///< May throw `ArgumentError`, as may its result.
  Integer inputs{1, 1};                  ///< How many it takes.
  bool has_first_inputs_size = true;
  bool keeps_places = false;    ///< Whether no value of its keys moves or spreads what it sees.
  std::string moving_key = {};  ///< An exception to that.
  bool gives_events = false;    ///< Whether it adds a `Watch`.
  bool needs_gpu = false;
};

/// For a stage that takes several inputs: how it keeps time when they are of different sources.
std::vector<Parameter> junction_parameters();

/// Every stage type, by name.
const std::vector<StageType>& stage_types();

/// A stage's file defines one of these to join `stage_types`.
struct StageRegistration {
  explicit StageRegistration(StageType type);
};

}  // namespace edgepipe
