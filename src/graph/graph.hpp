#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "graph/draft.hpp"
#include "outputs/output_spec.hpp"
#include "sources/source_spec.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {

struct StageSpec {
  std::string name;
  const StageType* type;
  std::vector<std::string> inputs;
  Arguments arguments;
  Stage stage;
  Node entry;
  std::string head = {};  ///< The source or junction whose frames it works on.

  /// Whether it makes frames of its own: its inputs are of different heads, or it keeps time.
  bool is_junction() const { return head == name; }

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
  std::vector<OutputSpec> inlets;  ///< One for each input of each junction.
  std::string last_picture;        ///< The stage that is written last, or else the first source.
  bool is_optimized = true;

  /// The names of the sources, and then of the junctions, each after those that feed it.
  std::vector<std::string> heads() const;

  /// Of a source or stage.
  const std::string& head_of(const std::string& name) const;

  /// A source or stage, and all those that its picture depends on.
  std::set<std::string> upstream_of(const std::string& name) const;

  /// The sources that a source's or stage's picture depends on.
  std::set<std::string> sources_of(const std::string& name) const;

  /// The outputs that a head feeds, in their order, and then the inlets.
  std::vector<const OutputSpec*> outputs_of(const std::string& head) const;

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
