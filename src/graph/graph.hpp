#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/draft.hpp"
#include "graph/output_spec.hpp"
#include "sources/source_spec.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {

/// A picture that comes to a stage from another lane.
struct LinkSpec {
  std::string name;     ///< The source or stage that makes it.
  std::uint64_t masks;  ///< A frame that was made under others is not to be used.

  bool operator==(const LinkSpec&) const = default;
};

struct StageSpec {
  std::string name;
  const StageType* type;
  std::vector<std::string> inputs;
  Arguments arguments;
  Stage stage;
  Node entry;

  // Once the graph is cut into lanes, each of which is named after its source or first stage.
  std::string lane = {};        ///< Where it works.
  std::string timeline = {};    ///< The source or junction whose times its frames have.
  std::string picture = {};     ///< Whose picture it gives: its own, unless one passes it by.
  std::string takes_from = {};  ///< The stage whose results it takes, if any.
  std::vector<std::string> figures = {};  ///< The stages whose figures and activity it takes.
  std::vector<LinkSpec> links = {};       ///< If it is its lane's first.

  /// The links whose frames come while a mask still holds back what else the stage needs for them,
  /// and by how much at most.
  std::map<std::string, Duration> early_links = {};

  /// Whether it makes frames of its own: its inputs are of different lanes, or it keeps time.
  bool is_junction() const { return timeline == name; }

  double speed() const { return stage.timing.own_clock ? stage.timing.own_clock->speed : 1; }

  /// "mosaic of door, yard"
  std::string description() const;

  bool is_path(const std::string& key) const;

  /// Those that it has read its settings from.
  std::vector<std::filesystem::path> files() const;
};

/// A pipeline that has passed every check that needs no picture. Each input names a source or a
/// stage, and each stage comes after its inputs.
struct Graph {
  std::vector<SourceSpec> sources;
  std::vector<StageSpec> stages;
  std::vector<OutputSpec> outputs;
  std::string last_picture;  ///< The stage that is written last, or else the first source.
  bool is_optimized = true;

  /// The names of the sources, and then of the stages that begin lanes, each after those that feed
  /// it.
  std::vector<std::string> lanes() const;

  // For a source or stage, as `StageSpec` has them.
  const std::string& picture_of(const std::string& name) const;
  const std::string& timeline_of(const std::string& name) const;

  /// The lowest of the steady rates that its frames have come through, on their own timeline.
  std::optional<double> steady_rate_of(const std::string& name) const;

  /// The timeline whose sound goes with its frames. A junction has its first input's.
  const std::string& sound_of(const std::string& name) const;

  /// Its timeline, or for a camera's second stream the main one.
  const std::string& camera_of(const std::string& name) const;

  /// The one that has a source's or stage's picture.
  const std::string& lane_of(const std::string& name) const;

  /// A source or stage, and all those that its picture depends on.
  std::set<std::string> upstream_of(const std::string& name) const;

  /// The stage that first found the objects which this one gives or takes.
  const StageSpec& detector_of(const StageSpec& stage) const;

  /// For a stage with a window: how long its frames wait for later results.
  Duration delay_of(const StageSpec& stage) const;

  /// The sources that a source's or stage's picture depends on.
  std::set<std::string> sources_of(const std::string& name) const;

  /// In their order. One that takes results is its timeline's, which is the last of its lanes to
  /// end.
  std::vector<const OutputSpec*> outputs_of(const std::string& lane) const;

  /// Each picture that a lane hands on, with the stage that takes it.
  std::vector<std::pair<std::string, const StageSpec*>> links_from(const std::string& lane) const;

  /// Whether an output's `when` names a stage of this lane, or of this timeline.
  bool starts_clips(const std::string& lane) const;

  /// The encoder of an earlier graph that goes on as this one, since one of its outputs does. Empty
  /// if there is none. None goes on as two, and an output that keeps its picture has the first
  /// claim.
  std::string earlier_encoder(const std::string& encoder, const Graph& earlier) const;

  /// The sources and stages that nothing reads.
  std::vector<std::string> unread() const;

  /// Logs those, and a compiler's warnings on the user's kernels.
  void warn_of_likely_slips() const;

  /// Throws `UsageError` if a stage cannot run on the CPU.
  void refuse_gpu_stages() const;

  /// Configures a stage anew from its entry, which has its old type and inputs. The others keep
  /// what they have read from their files.
  void set_keys(const Node& entry, const std::filesystem::path& folder);

  void set_privacy(const std::string& source, const Polygons& privacy);
};

/// Throws `UsageError`. The draft must have a source; `folder` is where its relative paths start.
Graph build_graph(const Draft& draft, const std::filesystem::path& folder,
                  Purpose purpose = Purpose::run);

}  // namespace edgepipe
