#include "batch/batch.hpp"

#include <array>

#include <fmt/core.h>

#include "base/health.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/hardware.hpp"
#include "cli/pipelines.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"
#include "cli/standard_output.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe::cli {
namespace {

using batch::Batch;
using batch::Outcome;

std::vector<std::string> results_of(const batch::Task& task, const std::filesystem::path& folder) {
  std::vector<std::string> paths;
  paths.reserve(task.results.size());
  for (const std::filesystem::path& result : task.results) paths.push_back(folder / result);
  return paths;
}

void print_tasks(const Batch& work, const std::filesystem::path& folder) {
  std::string text;
  for (const batch::TaskStatus& status : work.tasks()) {
    const batch::Input& input = status.task.input;
    const std::string fate = input.failure.empty() ? " -> " + join(results_of(status.task, folder))
                                                   : ": " + input.failure;
    text += printable(input.path.string() + fate) +
            (status.outcome == Outcome::skipped ? " (finished)\n" : "\n");
  }
  print_whole(stdout, text);
}

std::string report_of(const Batch& work, const std::filesystem::path& folder) {
  using Json = nlohmann::ordered_json;
  constexpr std::array kOutcomes{"waiting", "made", "skipped", "failed"};
  Json report;
  for (std::size_t i = 0; i < kOutcomes.size(); ++i)
    report[kOutcomes.at(i)] = work.count(static_cast<Outcome>(i));
  report["files"] = Json::array();
  for (const batch::TaskStatus& status : work.tasks()) {
    report["files"].push_back({{"input", status.task.input.path.string()},
                               {"results", results_of(status.task, folder)},
                               {"outcome", kOutcomes.at(static_cast<std::size_t>(status.outcome))},
                               {"frames", status.progress.frames},
                               {"error", status.error.empty() ? Json() : Json(status.error)}});
  }
  return json_text(report, 2) + '\n';
}

void run_all(Batch& work) {
  const ProgressBar bar;
  const int files = static_cast<int>(work.tasks().size());
  const auto is_done = [&] {
    if (work.wait_for(kTick)) return true;
    bar.show(work.progress(),
             fmt::format("{}/{} files  ", files - work.count(Outcome::waiting), files));
    return false;
  };
  wait_heeding_signals(is_done, [&](Duration /*waited*/) { work.stop(); });
}

void print_outcomes(const Batch& work, Duration elapsed) {
  const int waiting = work.count(Outcome::waiting);
  fmt::print(stderr, "{} made, {} skipped as finished, {} failed{} ({} frames in {:.1f} s)\n",
             work.count(Outcome::made), work.count(Outcome::skipped), work.count(Outcome::failed),
             waiting > 0 ? fmt::format(", {} left for the next run", waiting) : "",
             work.progress().frames, to_seconds(elapsed));
  for (const batch::TaskStatus& status : work.tasks()) {
    if (status.outcome == Outcome::failed)
      fmt::print(stderr, "  failed  {}\n", printable(status.task.input.path.string()));
  }
}

}  // namespace

int run_batch(const BatchArguments& arguments) {
  const std::filesystem::path file = find_pipeline(arguments.pipeline);
  const std::filesystem::path folder = arguments.results;
  batch::BatchPipeline pipeline(read_pipeline(read_document(file)), arguments.overrides,
                                file.parent_path(), arguments.format);
  const batch::Shard shard = batch::Shard::parse(arguments.shard);
  std::error_code ignored;
  if (folder.empty() || (exists(folder, ignored) && !is_directory(folder, ignored)))
    throw UsageError("-o", "the results go into a folder; name one");

  const auto [inputs, others] =
      batch::find_inputs({arguments.inputs.begin(), arguments.inputs.end()}, folder);
  if (inputs.empty())
    throw UsageError("no file there is named like a video or a picture; name the files themselves");
  if (others > 0)
    log::note(
        fmt::format("left out, as not named like a video or a picture: {} of the files", others));
  Batch work(std::move(pipeline), inputs, {folder, shard, run_options(arguments, file)});
  if (arguments.dry_run) {
    print_tasks(work, folder);
    return 0;
  }

  RunFiles::Paths read{file};
  for (const batch::Input& input : inputs) read.push_back(input.path);
  for (const batch::TaskStatus& status : work.tasks()) {
    for (const std::string& result : results_of(status.task, folder)) {
      if (!arguments.report.empty() && same_file(result, arguments.report))
        throw UsageError("--report", "that is the name of a result; choose another");
    }
  }
  if (same_file(std::filesystem::path(arguments.report).parent_path() / ".", folder / "."))
    create_directories(folder, ignored);
  RunFiles report({arguments.report}, read, /*overwrite=*/true);
  take_standard_output();
  catch_stop_signals();
  const Clock::time_point started = Clock::now();
  const bool has_work = work.count(Outcome::waiting) > 0;
  work.start(has_work ? open_device(arguments.device) : nullptr, arguments.jobs);
  run_all(work);
  print_outcomes(work, Clock::now() - started);
  if (PendingFile* json = report.find(arguments.report)) json->write(report_of(work, folder));
  report.publish();

  if (const std::optional fatal = health::fatal_cause()) throw Error(*fatal);
  if (work.count(Outcome::waiting) > 0) return interrupted_status();
  return work.count(Outcome::failed) > 0 ? 1 : 0;
}

}  // namespace edgepipe::cli
