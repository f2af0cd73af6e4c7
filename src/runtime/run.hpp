#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/device.hpp"
#include "graph/graph.hpp"
#include "runtime/pipeline.hpp"
#include "runtime/report.hpp"
#include "runtime/run_files.hpp"
#include "runtime/trace.hpp"

namespace edgepipe {

struct RunOptions {
  std::optional<MemoryMode> memory;     ///< The device's own choice, if left out.
  std::optional<int> frames_in_flight;  ///< Likewise.
  NvmmUse nvmm = NvmmUse::cached;
  bool overwrite = false;
  std::filesystem::path pipeline_file;  ///< Protected like an input.
  std::filesystem::path report;
  std::filesystem::path trace;
  bool logs_fallbacks = true;  ///< The report has them either way.
};

struct Progress {
  std::int64_t frames = 0;
  std::optional<double> share;  ///< From 0 to 1, if the end is known.
};

/// Sees a run's files once they are complete, and may throw to keep them from getting their names.
using BeforePublishing = std::function<void(const Report&, RunFiles&)>;

/// One run of a graph, from its sources' first frames to its finished files: a `Pipeline`, with
/// its files and its report. One that is abandoned leaves none of its files but a camera's.
class Run {
 public:
  /// Checks and opens the files.
  Run(Graph graph, RunOptions options);

  /// Opens and plans every source, and only then sets frames moving.
  void start(std::shared_ptr<Device> device, const std::stop_token& give_up = {});

  /// Returns whether `finish` would return at once.
  bool wait_for(std::chrono::milliseconds timeout) const {
    return pipeline_->wait_until(Clock::now() + timeout);
  }

  /// Whether only a signal ends it.
  bool is_endless() const;

  Progress progress() const;

  /// Ends the run early, with complete files of the frames so far.
  void stop() const { pipeline_->stop(); }

  /// Waits for the end, and gives the files their names. Throws what went wrong.
  Report finish(const BeforePublishing& before_publishing = {});

 private:
  std::shared_ptr<const Graph> graph_;
  RunOptions options_;
  RunFiles files_;
  std::optional<Trace> trace_;
  Report report_;
  std::mutex fallbacks_mutex_;
  std::vector<std::string> fallbacks_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Pipeline> pipeline_;  ///< After what its lanes use.
  Clock::time_point started_;
};

}  // namespace edgepipe
