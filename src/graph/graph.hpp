#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graph/draft.hpp"
#include "graph/endpoints.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {

struct StageSpec {
  std::string name;
  const StageType* type;
  std::string input;
  Stage stage;
  Node entry;
};

/// A pipeline that has passed every check that needs no picture. Each input names a source or a
/// stage, and each stage comes after its input.
struct Graph {
  std::vector<SourceSpec> sources;
  std::vector<StageSpec> stages;
  std::vector<OutputSpec> outputs;
  std::string last_picture;  ///< The stage that is written last, or else the first source.

  /// The source that a source's or stage's picture comes from.
  const std::string& source_of(const std::string& name) const;

  /// The outputs that a source feeds, in their order.
  std::vector<const OutputSpec*> outputs_of(const std::string& source) const;

  /// The sources and stages that nothing reads.
  std::vector<std::string> unread() const;
};

/// Throws `UsageError`. The draft must have a source; `folder` is where its relative paths start.
Graph build_graph(const Draft& draft, const std::filesystem::path& folder,
                  Purpose purpose = Purpose::run);

}  // namespace edgepipe
