#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <memory>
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

/// What a stage gives besides a picture.
enum class Gives { nothing, measurements, objects, events };

/// When a stage works. By default that is for every frame.
struct Timing {
  struct OwnClock {
    std::optional<double> rate;  ///< If left out, the highest of its inputs'.
    Duration timeout;            ///< A camera that gives no frame for this long is dead.
  };

  /// It then works in a lane of its own, and its input's picture passes it by at the full rate.
  std::optional<double> most_per_second = {};

  /// How it keeps time if it has a rate, or its inputs are of several sources.
  std::optional<OwnClock> own_clock = {};
};

/// The results that a stage takes.
struct Takes {
  Gives kind;
  const char* key;         ///< The one that may name their stage.
  std::string stage = {};  ///< If empty, the nearest above that gives them.
};

/// What a stage hides. Nothing but its file can uncover that.
struct Mask {
  Polygons polygons;
  int block = 0;  ///< The size of what it averages; 0 if it shows nothing.
  std::string polygons_key;
  std::vector<std::string> method_keys;  ///< Those that say how it hides.
};

/// A stage's work on results, on the CPU. It outlives plans and reloads. It is called from one
/// thread at a time, and need not name its results.
class HostStage {
 public:
  virtual ~HostStage() = default;

  /// Before the first result, and whenever the keys may have changed.
  virtual void set_keys(const Arguments& /*arguments*/) {}

  /// Takes its own steps' result for a frame, or that of the stage that it `takes` from.
  virtual std::vector<Result> process(const Result& input) = 0;

  /// For when frames stop, for good or for a while.
  virtual std::vector<Result> flush() { return {}; }
};

/// A configured stage. Once the formats of its input or inputs are known, it adds its steps to the
/// recipe and returns the picture that they make.
class Stage {
 public:
  /// One without steps, which passes its picture on.
  Stage() = default;

  template <std::invocable<Recipe&, const Picture&> Plan>
  Stage(Plan plan)
      : plan_([plan = std::move(plan)](Recipe& recipe, const Inputs& inputs) {
          return plan(recipe, inputs.front().picture);
        }) {}

  template <std::invocable<Recipe&, const Inputs&> Plan>
  Stage(Plan plan) : plan_(std::move(plan)) {}

  bool has_steps() const { return plan_ != nullptr; }
  Picture plan(Recipe& recipe, const Inputs& inputs) const { return plan_(recipe, inputs); }

  Timing timing;
  std::optional<Takes> takes;
  std::optional<Mask> mask;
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
  Gives gives = Gives::nothing;
  std::unique_ptr<HostStage> (*make_host_stage)() = nullptr;
  bool needs_gpu = false;
  bool is_file_only = false;  ///< Whether the page may change none of its keys.
};

/// For a stage that takes several inputs: how it keeps time when they are of different sources.
std::vector<Parameter> clock_parameters();
Timing::OwnClock own_clock_of(const Arguments& arguments);

/// Every stage type, by name.
const std::vector<StageType>& stage_types();

/// A stage's file defines one of these to join `stage_types`.
struct StageRegistration {
  explicit StageRegistration(StageType type);
};

}  // namespace edgepipe
