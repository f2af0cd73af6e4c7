#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "service/heap.hpp"
#include "tests/bench/suite.hpp"

namespace edgepipe::bench {
namespace {

int run(int argc, char** argv) {
  int multiprocessors = 0;
  int live_seconds = 0;
  std::string picture;
  cv::Size size(3840, 2160);
  CLI::App app(
      "Times edgepipe's kernels beside NPP, CUB and a copy, after checking their results.");
  app.add_option("--sms", multiprocessors, "Uses only this many SMs")->check(CLI::Range(1, 1024));
  app.add_option("--live", live_seconds, "Times 16 live pipelines instead, for this many seconds")
      ->check(CLI::Range(1, 3600));
  app.add_option("--picture", picture, "A photo or video, for the real picture");
  app.add_option("--width", size.width, "A multiple of 16 (default: 3840)")
      ->check(CLI::Range(640, kMaxPictureSide));
  app.add_option("--height", size.height, "A multiple of 4 (default: 2160)")
      ->check(CLI::Range(360, kMaxPictureSide));
  app.footer("Google Benchmark's options work too, such as --benchmark_filter=gaussian.");
  app.allow_extras();
  CLI11_PARSE(app, argc, argv);
  if (size.width % 16 != 0 || size.height % 4 != 0) {
    throw UsageError("the width must be a multiple of 16, and the height of 4");
  }
  std::vector<std::string> rest = app.remaining();
  std::vector<char*> arguments{argv[0]};
  for (std::string& argument : rest) arguments.push_back(argument.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  if (live_seconds > 0) keep_heap_from_growing();  // As the service does.
  const Rig rig(multiprocessors);
  if (live_seconds > 0) {
    run_live_benchmark(rig, std::chrono::seconds(live_seconds));
    return 0;
  }
  if (picture.empty()) log::note("without --picture FILE, only made-up pictures are timed");
  if constexpr (!EDGEPIPE_WITH_NPP) log::note("NPP was not found when this was built");
  const std::vector<TestPicture> pictures = make_pictures(picture, size);
  const std::string setting = fmt::format("{}, {} SMs, {}x{}", rig.device().name(),
                                          rig.handle().multiprocessors, size.width, size.height);
  benchmark::AddCustomContext("gpu", setting);

  Suite suite;
  const auto print_kernels = add_kernel_benchmarks(suite, rig, pictures);
  const auto print_overlap = add_overlap_benchmarks(suite, rig, size);
  const auto print_pipelines = add_pipeline_benchmarks(suite, rig, pictures[0].gray);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  fmt::print("\n{}\n", setting);
  print_kernels();
  print_overlap();
  print_pipelines();
  if (suite.failures() > 0)
    throw Error(fmt::format("{} results were wrong, and were not timed", suite.failures()));
  return 0;
}

}  // namespace
}  // namespace edgepipe::bench

int main(int argc, char** argv) {
  try {
    return edgepipe::bench::run(argc, argv);
  } catch (const edgepipe::UsageError& error) {
    edgepipe::log::error(error.what());
    return 2;
  } catch (const std::exception& error) {
    edgepipe::log::error(error.what());
    return 1;
  }
}
