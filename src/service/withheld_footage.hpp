#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "graph/service_file.hpp"

namespace edgepipe {

/// Remembers which recordings had a picture from before a mask, so that their old files stay
/// withheld when the output is moved behind it. Safe to use from several threads.
class WithheldFootage {
 public:
  /// Without a folder, it remembers only while the process lives.
  explicit WithheldFootage(const std::filesystem::path& state_folder);

  /// Before the pipeline runs as this.
  void follow(const PipelineSpec& pipeline);

  /// Files that began earlier would show what a mask hides.
  Date until(const OutputSpec& recording) const;

 private:
  std::filesystem::path file_;
  mutable std::mutex mutex_;
  std::map<std::string, std::int64_t> until_;  ///< By path, in seconds since 1970.
};

}  // namespace edgepipe
