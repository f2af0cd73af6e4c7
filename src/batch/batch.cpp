#include "batch/batch.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "base/health.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace edgepipe::batch {
namespace fs = std::filesystem;

int usual_jobs(const Graph& graph, int cores, int decoders) {
  // x264 spreads one file over several cores, and a GPU's encoder takes only a few files at once.
  const int few = std::clamp(cores / 4, 2, 4);
  if (std::ranges::any_of(graph.outputs,
                          [](const OutputSpec& output) { return output.packets() != nullptr; }))
    return few;
  // A file keeps one decoder busy, but not while it is opened or closed.
  return std::max(few, std::min(2 * decoders, cores));
}

Batch::Batch(BatchPipeline pipeline, const std::vector<Input>& inputs, BatchOptions options)
    : pipeline_(std::move(pipeline)),
      options_(std::move(options)),
      all_(name_results(inputs,
                        [this](const fs::path& input) { return pipeline_.endings_for(input); })),
      ledger_(options_.results, pipeline_.fingerprint(), all_) {
  for (const Task& task : all_) {
    if (!options_.shard.has(task.input)) continue;
    const Ledger::Stamp stamp(task.input.path);
    const bool skips =
        task.input.failure.empty() && !options_.run.overwrite && ledger_.is_finished(task, stamp);
    tasks_.push_back({task, stamp.bytes, skips ? Outcome::skipped : Outcome::waiting});
  }
}

Batch::~Batch() { stop(); }

void Batch::start(const std::shared_ptr<Device>& device, int jobs) {
  const Graph sample = pipeline_.sample_graph();
  if (device && !device->is_gpu()) sample.refuse_gpu_stages();
  if (jobs == 0) {
    jobs = usual_jobs(sample, static_cast<int>(std::thread::hardware_concurrency()),
                      device ? device->video_decoders() : 0);
  }
  std::vector<Task> own;
  own.reserve(tasks_.size());
  for (const TaskStatus& status : tasks_) own.push_back(status.task);
  ledger_.clear_up(own);
  for (int i = 0; i < jobs; ++i)
    workers_.push_back(std::async(std::launch::async, [this, device] { work(device); }));
}

void Batch::work(const std::shared_ptr<Device>& device) {
  // After some faults of the GPU, every other file would fail too.
  while (!stop_.stop_requested() && !health::fatal_cause()) {
    const std::size_t index = next_++;
    if (index >= tasks_.size()) return;
    TaskStatus& status = tasks_[index];
    if (status.outcome == Outcome::skipped) continue;
    try {
      attempt(status, device);
    } catch (const std::exception& error) {
      if (!stop_.stop_requested()) settle(status, error.what());
    }
    ledger_.give_up(status.task);
  }
}

void Batch::attempt(TaskStatus& status, const std::shared_ptr<Device>& device) {
  const Task& task = status.task;
  if (!task.input.failure.empty())
    throw Error(cannot_read(task.input.path.string(), task.input.failure));
  const Ledger::Stamp stamp(task.input.path);
  const bool replaces = ledger_.check_free(task, stamp, options_.run.overwrite);
  ledger_.make_folders(task);
  const std::optional<Report> report =
      run_file(status, device, replaces, [&](const Report& outcome, RunFiles& files) {
        const bool is_whole = outcome.damage.empty();
        if (!is_whole && ledger_.has_finished_result(task)) {
          throw Error(outcome.damage.front() + "; its earlier result is kept");
        }
        ledger_.record(task, stamp, files, is_whole);
      });
  if (!report) return;
  settle(status, report->damage.empty() ? "" : describe_damage(*report));
}

/// Nothing if the batch is stopped first.
std::optional<Report> Batch::run_file(TaskStatus& status, const std::shared_ptr<Device>& device,
                                      bool replaces, const BeforePublishing& before_publishing) {
  constexpr std::chrono::milliseconds kTick{100};
  std::vector<fs::path> results;
  results.reserve(status.task.results.size());
  for (const fs::path& result : status.task.results) results.push_back(options_.results / result);
  RunOptions options = options_.run;
  options.overwrite = options.overwrite || replaces;

  Graph graph = pipeline_.graph_for(status.task.input.path, results);
  if (graph.sources.front().is_pipe() || !graph.sources.front().is_file())
    throw Error("it is a device or a pipe, not a file");
  Run run(std::move(graph), options);
  run.start(device, stop_.get_token());
  for (bool is_done = false; !is_done;) {
    is_done = run.wait_for(kTick);
    if (stop_.stop_requested()) return std::nullopt;
    const Progress progress = run.progress();
    const std::scoped_lock lock(mutex_);
    status.progress = progress;
  }
  return run.finish(before_publishing);
}

void Batch::settle(TaskStatus& status, const std::string& error) {
  const std::string input = status.task.input.path;
  const bool names_input = error.find("'" + input + "'") != std::string::npos;
  {
    const std::scoped_lock lock(mutex_);
    status.outcome = error.empty() ? Outcome::made : Outcome::failed;
    status.error = error;
  }
  if (!error.empty())
    return log::error(names_input ? error : fmt::format("'{}': {}", input, error));
  log::note(fmt::format("[{}/{}] {} -> {}", tasks_.size() - count(Outcome::waiting), tasks_.size(),
                        input, (options_.results / status.task.results.front()).string()));
}

bool Batch::wait_for(std::chrono::milliseconds timeout) const {
  const Clock::time_point deadline = Clock::now() + timeout;
  return std::ranges::all_of(workers_, [&](const std::future<void>& worker) {
    return worker.wait_until(deadline) == std::future_status::ready;
  });
}

int Batch::count(Outcome outcome) const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(std::ranges::count(tasks_, outcome, &TaskStatus::outcome));
}

Progress Batch::progress() const {
  const std::scoped_lock lock(mutex_);
  Progress all;
  double done = 0;
  double total = 0;
  for (const TaskStatus& status : tasks_) {
    if (status.outcome == Outcome::skipped) continue;
    const double work = static_cast<double>(status.bytes) + 1;
    all.frames += status.progress.frames;
    done += work * (status.outcome == Outcome::waiting ? status.progress.share.value_or(0) : 1);
    total += work;
  }
  all.share = total > 0 ? done / total : 1;
  return all;
}

std::vector<TaskStatus> Batch::tasks() const {
  const std::scoped_lock lock(mutex_);
  return tasks_;
}

}  // namespace edgepipe::batch
