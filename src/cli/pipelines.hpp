#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "graph/graph.hpp"

/// From the PIPELINE argument to its graph.
namespace edgepipe::cli {

std::vector<std::string> shipped_pipeline_names();

/// A file, or a shipped pipeline's name.
std::filesystem::path find_pipeline(const std::string& name);

/// Refuses a service file.
Draft read_pipeline(const Node& document);

/// Whether the file or -i says where the video comes from.
bool has_source(const Draft& draft, const Overrides& overrides);

inline constexpr const char* kNoSource = "the pipeline has no source; give one, as in -i video.mp4";

struct LoadedPipeline {
  Graph graph;
  bool has_source;  ///< If not, the graph has a stand-in, so that the rest could be checked.
};

LoadedPipeline load_pipeline(const PipelineArguments& arguments, const std::filesystem::path& file,
                             const Node& document);

}  // namespace edgepipe::cli
