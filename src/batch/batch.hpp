#pragma once

#include <atomic>
#include <future>
#include <mutex>

#include "batch/batch_pipeline.hpp"
#include "batch/ledger.hpp"
#include "runtime/run.hpp"

namespace edgepipe::batch {

enum class Outcome { waiting, made, skipped, failed };

struct TaskStatus {
  Task task;
  std::uintmax_t bytes = 0;  ///< Of its input: a measure of its work.
  Outcome outcome = Outcome::waiting;
  Progress progress = {};
  std::string error = {};
};

struct BatchOptions {
  std::filesystem::path results;
  Shard shard;
  RunOptions run;  ///< With `overwrite`, finished files are made again too.
};

/// How many files to do at once, on a machine with so many cores and hardware decoders.
int usual_jobs(const Graph& graph, int cores, int decoders);

/// Makes a `Run` of each file that is not finished, several at once. One that fails stops no other.
class Batch {
 public:
  /// Finds out what is left to do, and writes nothing.
  Batch(BatchPipeline pipeline, const std::vector<Input>& inputs, BatchOptions options);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// With 0 `jobs`, it takes the usual number.
  void start(const std::shared_ptr<Device>& device, int jobs);

  /// Returns whether it has ended.
  bool wait_for(std::chrono::milliseconds timeout) const;

  /// Abandons the files that are under way, and leaves nothing of them.
  void stop() { stop_.request_stop(); }

  int count(Outcome outcome) const;

  /// Over the files that were left to do.
  Progress progress() const;

  /// Those of this shard.
  std::vector<TaskStatus> tasks() const;

 private:
  void work(const std::shared_ptr<Device>& device);
  void attempt(TaskStatus& status, const std::shared_ptr<Device>& device);
  std::optional<Report> run_file(TaskStatus& status, const std::shared_ptr<Device>& device,
                                 bool replaces, const BeforePublishing& before_publishing);
  void settle(TaskStatus& status, const std::string& error);

  BatchPipeline pipeline_;
  BatchOptions options_;
  std::vector<Task> all_;  ///< Of every shard: names depend on them all.
  Ledger ledger_;
  std::stop_source stop_;
  std::atomic<std::size_t> next_ = 0;

  mutable std::mutex mutex_;
  std::vector<TaskStatus> tasks_;

  std::vector<std::future<void>> workers_;  ///< Last, so that they end first.
};

}  // namespace edgepipe::batch
