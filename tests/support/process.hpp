#pragma once

#include <map>
#include <string>

#include "runtime/lane.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::test {

/// Reads pipeline text as if it were the file "pipeline.yaml".
Graph graph_of(const std::string& yaml,
               const Overrides& overrides = {{"test://"}, {"null://"}, {}});

/// Plans the graph's first source.
Plan plan_of(const Graph& graph, const VideoFormat& format, MemoryMode mode);

/// One for a live source, with no pipeline around it. It has yet to adopt a graph.
std::unique_ptr<Lane> lane_of(const std::string& name, std::shared_ptr<Source> source,
                              const PipelineOptions& options);

/// What each output of a plan was given, by name.
struct Outcome {
  std::map<std::string, Image> images;
  std::map<std::string, std::string> records;
  std::vector<Result> results;  ///< As the steps give them, before any host stage.
};

/// It joins that frame's images, as "snapshot".
struct SnapshotRequest {
  std::string picture;  ///< A stage's name, or the source's. Empty for none.
  std::size_t frame = 0;
};

/// Where a test runs. The CPU can follow a GPU's plan too, which tests its transfers without one.
struct Backend {
  Device* device;
  MemoryMode mode;

  Outcome process(const Graph& graph, const Image& input, int padding = 0) const;

  /// The same for each of several frames, three of which are in flight.
  std::vector<Outcome> process_all(const Graph& graph, const std::vector<Image>& inputs,
                                   int padding = 0, const SnapshotRequest& snapshot = {}) const;

  /// The picture after a list of stages, given as what goes between "stages: [" and "]".
  Image apply(const std::string& stages, const Image& input) const;
  cv::Mat apply(const std::string& stages, const cv::Mat& input) const;
};

Backend cpu_backend();

}  // namespace edgepipe::test
