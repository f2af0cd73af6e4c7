#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "device/device.hpp"
#include "graph/graph.hpp"
#include "runtime/job.hpp"

/// From the arguments that commands share to what they stand for.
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

/// Without the report and the trace.
JobOptions job_options(const JobArguments& arguments, const std::filesystem::path& pipeline_file);

/// Returns the real standard output, and leads what else is printed there to standard error:
/// NVIDIA's plugins print their status, which would land in a video or in JSON.
std::FILE* take_standard_output();

/// Throws if the text cannot be written.
void print_whole(std::FILE* out, const std::string& text);

/// For "auto", says why if it falls back to the CPU.
std::unique_ptr<Device> open_device(const std::string& choice);

/// "cuda (NVIDIA Orin), memory mode mapped"
std::string describe_device(const std::string& name, MemoryMode mode);

}  // namespace edgepipe::cli
