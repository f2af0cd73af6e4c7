#include "runtime/run.hpp"

#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/hardware.hpp"
#include "cli/pipelines.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"
#include "cli/standard_output.hpp"

namespace edgepipe::cli {
namespace {

constexpr std::chrono::seconds kLiveTimeToFinish{10};

/// Returns false if a signal came first. The camera that it was waiting for is then closed.
bool start(Run& run, const std::string& device) {
  std::stop_source give_up;
  auto started =
      std::async(std::launch::async, [&] { run.start(open_device(device), give_up.get_token()); });
  wait_heeding_signals([&] { return started.wait_for(kTick) == std::future_status::ready; },
                       [&](Duration /*waited*/) { give_up.request_stop(); });
  if (give_up.stop_requested()) return false;
  started.get();
  return true;
}

void run_to_the_end(Run& run) {
  const ProgressBar bar;
  const auto is_done = [&] {
    if (run.wait_for(kTick)) return true;
    bar.show(run.progress());
    return false;
  };
  wait_heeding_signals(is_done, [&](Duration waited) {
    run.stop();
    // A file's frames may take any time to encode, but a live run keeps up or has hung.
    if (waited < kLiveTimeToFinish || !run.is_endless()) return;
    log::error(
        fmt::format("an output or a camera has not finished in {} s", kLiveTimeToFinish.count()));
    std::_Exit(EXIT_FAILURE);
  });
}

std::string summary_of(const EndpointReport& end, bool has_pictures = true) {
  if (end.codec.empty() && end.frames == 0)
    return end.uri + (has_pictures ? ": no picture" : ": no event");
  std::vector<std::string> facts{end.codec};
  if (has_pictures) facts.push_back(describe(end.format));
  if (end.clips)
    facts.push_back(fmt::format("{} {}", *end.clips, end.clips == 1 ? "clip" : "clips"));
  if (end.in_nvmm) facts.emplace_back("in NVMM");
  if (end.in_cuda_memory) facts.emplace_back("in GPU memory");
  if (!end.sound.empty()) facts.back() += "; sound: " + end.sound;
  if (end.dropped > 0) facts.push_back(fmt::format("{} dropped", end.dropped));
  return end.uri + ": " + join(facts);
}

void print_summary(const Report& report, const Graph& graph) {
  const auto line = [](const char* label, const std::string& text) {
    fmt::print(stderr, "  {:<7} {}\n", label, printable(text));
  };
  fmt::print(stderr, "{} {} {} in {:.2f} s ({:.1f} fps){}\n",
             report.interrupted ? "Stopped early, after" : "Processed", report.frames_out,
             report.frames_out == 1 ? "frame" : "frames", report.elapsed.count(), report.fps(),
             report.frames_dropped > 0 ? fmt::format(", {} dropped", report.frames_dropped) : "");
  line("device", describe_device(report.device_name, report.memory));
  for (const EndpointReport& source : report.sources) line("input", summary_of(source));
  for (const ObjectTotals& totals : report.objects) {
    const bool is_narrowed = find_named(graph.stages, totals.name)->stage.gives_some_classes;
    line("found",
         totals.name + ": " + describe(totals) + (is_narrowed ? "; only its 'classes' count" : ""));
  }
  for (const EventTotals& totals : report.events)
    line("events", totals.name + ": " + describe(totals));
  for (const EndpointReport& output : report.outputs) {
    const OutputSpec& spec = *find_named(graph.outputs, output.name);
    line("output", summary_of(output, spec.results() == nullptr));
    const auto& [count, first, last] = output.files;
    if (count == 1) line("", "written as " + first.string());
    if (count > 1)
      line("", fmt::format("written as {} files, {} to {}", count, first.string(), last.string()));
  }
  if (report.cpu_copied_bytes > 0) {
    line("copied", byte_size(report.cpu_copied_bytes) + " of pixels, by the CPU");
  }
}

}  // namespace

int run(const RunArguments& arguments) {
  if (arguments.preview) return preview(arguments);
  if (!arguments.listen.empty()) throw UsageError("--listen", "it is for --preview; add that");
  const std::filesystem::path file = find_pipeline(arguments.pipeline);
  const auto [graph, has_source] = load_pipeline(arguments, file, read_document(file));
  if (!has_source) throw UsageError(kNoSource);
  if (graph.outputs.empty()) {
    throw UsageError(
        "the pipeline has no output; give one, as in -o result.mp4 or -o null://, or watch it with "
        "--preview");
  }
  for (const OutputSpec& output : graph.outputs) {
    if (output.path != "/dev/stdout" || isatty(STDOUT_FILENO) == 0) continue;
    throw UsageError("standard output is a terminal; pipe the video to a program, or name a file");
  }
  RunOptions options = run_options(arguments, file);
  options.report = arguments.report;
  options.trace = arguments.trace;

  Run run(graph, options);
  graph.warn_of_likely_slips();
  take_standard_output();  // Only now: an output may have been opened as /dev/stdout.
  catch_stop_signals();
  if (!start(run, arguments.device)) return interrupted_status();
  run_to_the_end(run);

  const Report report = run.finish();
  print_summary(report, graph);
  // A script must not take a shortened file for the whole.
  if (!report.damage.empty()) throw Error(describe_damage(report));
  return report.interrupted ? interrupted_status() : 0;
}

}  // namespace edgepipe::cli
