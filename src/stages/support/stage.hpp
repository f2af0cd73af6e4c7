#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/alarm.hpp"
#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// Where a stage watches objects.
struct Figure {
  std::string name = {};  ///< The graph sets it to the stage's.
  Rows line = {};
  Polygons zones = {};
};

struct Input {
  std::string name;
  Picture picture;                   ///< Without planes while its camera is dead.
  std::vector<Figure> figures = {};  ///< For a stage that takes those.
};

using Inputs = std::vector<Input>;

/// What a stage gives besides a picture. Tracks are objects too, with ids.
enum class Gives { nothing, measurements, objects, tracks, events };

/// When a stage works. By default that is for every frame.
struct Timing {
  struct OwnClock {
    std::optional<double> rate;  ///< If left out, the highest of its inputs'.
    Duration timeout;            ///< A camera that gives no frame for this long is dead.
    double speed = 1;            ///< How much of its inputs' time goes into a second of its own.
  };

  /// The results that a stage takes, from before and after each frame. Its frames wait for them.
  struct Window {
    Duration before;
    Duration after;  ///< The time from one result to the next is added to this.
  };

  static constexpr double kEveryFrame = 1e6;

  /// It then works in a lane of its own, and its input's picture passes it by at the full rate.
  std::optional<double> most_per_second = {};

  /// It then gets this many frames a second, each with the picture that its input shows then.
  std::optional<double> steady_rate = {};

  /// How it keeps time if it has a rate, or its inputs are of several sources.
  std::optional<OwnClock> own_clock = {};

  std::optional<Window> window = {};
};

/// The objects or tracks that a stage takes.
struct Takes {
  Gives kind;
  std::string stage = {};  ///< If empty, the nearest upstream that gives them.
  std::string key = {};    ///< The one that names it.

  bool as_detected = false;   ///< Whether it takes what that stage's objects were made of.
  bool with_figures = false;  ///< Whether it also takes the activity of the stages that watch them.

  bool is_met_by(Gives given) const { return given == kind || given == Gives::tracks; }
};

/// What a stage hides. Nothing but its file can uncover that.
struct Mask {
  Polygons polygons;
  int block = 0;  ///< The size of what it averages; 0 if it shows nothing.
  std::string polygons_key;
  std::vector<std::string> method_keys;  ///< Those that say how it hides.
  bool hides_objects = false;            ///< Those that its stage takes, and then no polygons.
};

struct HostContext {
  bool live = false;     ///< If so, it must never wait.
  std::stop_token stop;  ///< Ends any wait.
};

/// A stage's work on results, on the CPU. It outlives plans and reloads. It is called from one
/// thread at a time, and need not name its results.
class HostStage {
 public:
  virtual ~HostStage() = default;

  /// Before the first result, and whenever the keys may have changed.
  virtual void set_keys(const Arguments& /*arguments*/) {}

  /// Takes its own steps' result for a frame, or that of the stage that it `takes` from. With
  /// neither, it gets each frame's time alone.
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

  /// Adds steps and a result to the lane of its input, ahead of its own. It takes that result.
  std::function<void(Recipe&, const Picture&)> measure;

  std::optional<Mask> mask;
  std::optional<Figure> figure;
  std::shared_ptr<const Alarm> alarm;
  std::function<std::string()> provider;  ///< What runs its model; empty until something does.
  bool gives_some_classes = false;        ///< Whether it leaves out objects that it finds.
  bool needs_first_frame = false;  ///< Whether it goes by the numbers of a whole file's frames.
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
  std::unique_ptr<HostStage> (*make_host_stage)(const HostContext&) = nullptr;
  bool needs_gpu = false;

  /// Whether a thing may end up at other fractions of the picture.
  bool (*moves_things)(const Arguments&) = nullptr;
  bool keeps_original = false;  ///< Whether it keeps `VideoFormat::original` true all the same.

  std::vector<std::string> file_keys = {};      ///< Those that the page may not change.
  bool is_file_only = false;                    ///< Whether the page may change none of its keys.
  std::vector<std::string> example_after = {};  ///< The stages that its example needs first.
};

/// For a stage that takes objects: the key that names their stage.
Parameter objects_parameter();
Takes takes_from_key(const Arguments& arguments, Gives kind);

/// For `moves_things`.
inline bool always(const Arguments& /*arguments*/) { return true; }

/// The `configure` of one that has no steps.
template <Gives Kind>
Stage takes_only(const Arguments& arguments) {
  Stage stage;
  stage.takes = takes_from_key(arguments, Kind);
  return stage;
}

template <std::derived_from<HostStage> Host>
std::unique_ptr<HostStage> make_host(const HostContext& context) {
  if constexpr (std::constructible_from<Host, HostContext>) {
    return std::make_unique<Host>(context);
  } else {
    return std::make_unique<Host>();
  }
}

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
