#include "cli/pipelines.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/service_file.hpp"
#include "keys/arguments.hpp"

namespace edgepipe::cli {
namespace fs = std::filesystem;
namespace {

/// Found from the program's own place, so that an installation can be moved.
fs::path shipped_folder() {
  std::error_code ignored;
  const fs::path here = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  const fs::path in_build_tree = here / "share/edgepipe/pipelines";
  if (fs::is_directory(in_build_tree, ignored)) return fs::canonical(in_build_tree);
  return (here / EDGEPIPE_PIPELINES_FROM_BIN).lexically_normal();
}

/// Of the shipped pipelines in one folder, each with that folder before it.
std::vector<std::string> pipeline_names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(shipped_folder() / folder, ignored)) {
    const fs::path& file = entry.path();
    if (file.extension() == ".yaml") names.push_back((folder / file.stem()).string());
  }
  std::ranges::sort(names);
  return names;
}

Graph build_or_name_option(const Draft& draft, const fs::path& file) {
  try {
    return build_graph(draft, file.parent_path());
  } catch (const MissingKey& error) {
    throw UsageError(
        fmt::format("{}; add it there, or give --set {}=...", error.what(), error.key()));
  }
}

}  // namespace

fs::path find_pipeline(const std::string& name) {
  std::error_code ignored;
  if (fs::exists(name, ignored) && !fs::is_directory(name, ignored)) return name;
  const std::vector<std::string> shipped = shipped_pipeline_names();
  if (contains(shipped, name)) return shipped_folder() / (name + ".yaml");
  if (name.find("://") != std::string::npos)
    throw UsageError("the pipeline must be a file or a name; a source's URI goes after -i");
  const fs::path asked = fs::path(name).replace_extension();
  const auto is_beside_it = [&](const fs::path& other) {
    return other.parent_path() == asked.parent_path();
  };
  if (std::ranges::none_of(shipped, is_beside_it))
    return name;  // Reading it will say what is wrong.
  const auto namesake = std::ranges::find_if(
      shipped, [&](const fs::path& other) { return other.filename() == asked; });
  const std::string meant = namesake == shipped.end() ? asked.string() : *namesake;
  throw UsageError(fmt::format("'{}' is neither a file nor a shipped pipeline; {}", name,
                               suggest(meant, shipped)));
}

std::vector<std::string> shipped_pipeline_names() {
  return joined(pipeline_names_in({}), pipeline_names_in("custom"));
}

Draft read_pipeline(const Node& document) {
  if (is_service_file(document)) {
    throw UsageError(document.origin, "this is a service file; run it with 'edgepipe serve'");
  }
  return read_draft(document);
}

bool has_source(const Draft& draft, const Overrides& overrides) {
  return !overrides.inputs.empty() || draft.sources.size() > 1 ||
         (draft.sources.size() == 1 && find_named(draft.sources[0].items, "uri") != nullptr);
}

LoadedPipeline load_pipeline(const PipelineArguments& arguments, const fs::path& file,
                             const Node& document) {
  Draft draft = read_pipeline(document);
  Overrides overrides = arguments.overrides;
  const bool is_fed = has_source(draft, overrides);
  if (!is_fed && !overrides.start.empty())
    throw UsageError("--start", "there is no file to start in; give one with -i");
  if (!is_fed) overrides.inputs = {"test://"};
  apply_overrides(overrides, draft);
  Graph graph = build_or_name_option(draft, file);
  if (!is_fed) {
    graph.sources.front().width = graph.sources.front().height = std::nullopt;
  }
  return {std::move(graph), is_fed};
}

}  // namespace edgepipe::cli
