#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace edgepipe::batch {

/// A pipeline, as it is applied to each file of a batch.
class BatchPipeline {
 public:
  /// Throws `UsageError` for what is wrong whatever the file. `format` is an extension without its
  /// dot; if it is empty, the pipeline's output or else each input decides.
  BatchPipeline(Draft draft, const Overrides& overrides, std::filesystem::path folder,
                const std::string& format);

  /// For each output, what takes the place of the input's extension.
  std::vector<std::string> endings_for(const std::filesystem::path& input) const;

  Graph graph_for(const std::filesystem::path& input,
                  const std::vector<std::filesystem::path>& results) const;

  /// For a video of no name in particular.
  Graph sample_graph() const;

  /// Differs if a key or a file that the stages read does, but not for comments or layout.
  const std::string& fingerprint() const { return fingerprint_; }

 private:
  std::string extension_for(std::size_t output, const std::filesystem::path& input) const;

  Draft draft_;
  std::filesystem::path folder_;
  std::string format_;
  std::vector<std::string> declared_;  ///< Each output's own extension; empty unless it is a file.
  std::string fingerprint_;
  Graph sample_;  ///< Its stages keep their models loaded from one file to the next.
};

}  // namespace edgepipe::batch
