#include <regex>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/progress_bar.hpp"
#include "graph/dry_plan.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Commands = Workspace;
using Docs = Workspace;

constexpr const char* kSmallPattern = " -i test:// --set input.width=320 --set input.height=240 ";

TEST_F(Commands, RunSummarisesDeviceMemoryModeAndCodecs) {
  succeed("ffmpeg -v error -f lavfi -i testsrc2=s=64x48:d=0.2 -pix_fmt yuv420p in.mp4");
  const Finished finished = shell(
      "edgepipe run edges -i in.mp4 -o out.mkv --device cpu --set input.decoder=software --set "
      "output.encoder=software");
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.err,
              testing::MatchesRegex("Processed 5 frames in .* fps.\n"
                                    "  device  cpu .*, memory mode host\n"
                                    "  input   in.mp4: [a-z0-9_]*264[a-z]*, 64x48 .*\n"
                                    "  output  out.mkv: H.264 .x264enc., 64x48 .*\n"));
}

TEST_F(Commands, RunShowsProgressOnlyOnATerminal) {
  const std::string run =
      "timeout -s INT 3 edgepipe run edges -o null:// --set input.frames=99999999" +
      std::string(kSmallPattern);
  EXPECT_THAT(shell("script -qec '" + run + "' /dev/null").out,
              testing::ContainsRegex(R"(\] +[0-9]+% .* fps .* left)"));
  EXPECT_THAT(shell(run).err, Not(HasSubstr("left")));
}

TEST(ProgressLine, GivesRateAndTimeLeft) {
  using Seconds = std::chrono::duration<double>;
  EXPECT_EQ(cli::progress_line({300, 0.25}, Seconds(30), 58),
            "[##------]  25%  300 frames  10 fps  1:30 left");
  EXPECT_EQ(cli::progress_line({7400, {}}, Seconds(3700), 80),
            "7400 frames  2 fps  1:01:40  Ctrl-C stops");
}

TEST_F(Commands, RunFeedsSeveralSourcesToTheirOwnOutputs) {
  write("sub/two.yaml", R"(
sources:
  left: {uri: "test://", frames: 3, width: 64, height: 32}
  right: {uri: "test://", frames: 5, width: 48, height: 16}
stages:
  - {type: sobel}
  - {type: equalize, input: right}
outputs:
  a: {uri: "it's 100% a ! #.Y4M", input: sobel}
  b: {uri: b.mkv}
)");
  succeed("edgepipe run sub/two.yaml && mv sub/it*.Y4M a.y4m");
  EXPECT_EQ(probe("a.y4m", "stream=width,nb_read_frames"), "64,3");
  EXPECT_EQ(probe("sub/b.mkv", "stream=width,nb_read_frames"), "48,5");
}

TEST_F(Commands, AStillFromALiveSourceEndsTheRun) {
  const Finished finished = shell("edgepipe run edges -o still.jpg" + std::string(kSmallPattern));
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("gets only the first frame"));
  EXPECT_EQ(probe("still.jpg", "stream=width,pix_fmt"), "320,gray");
}

TEST_F(Commands, CheckPrintsThePlanAndWritesNothing) {
  const std::string plan = succeed("edgepipe check exposure -o out.y4m --memory copy");
  for (const char* line :
       {"1920x1080 nv12", "1. upload", "equalize: equalizing table", "nv12 to i420", "download"}) {
    EXPECT_THAT(plan, HasSubstr(line));
  }
  EXPECT_THAT(files(), ElementsAre());
}

TEST_F(Commands, CheckKeepsNamesAsTextInADiagram) {
  write("odd.yaml", R"(stages: [{type: sobel, name: 'a" -> \N <b> &lt;'}])");
  EXPECT_THAT(succeed("edgepipe check odd.yaml --dot"),
              HasSubstr(R"("input" -> "a\" -> \\N <b> &amp;lt;";)"));
}

TEST_F(Commands, CheckShowsWhatAFrameCosts) {
  write("p.yaml", "stages: [{type: gaussian}, {type: levels, gamma: 2}, {type: flip}]");
  // A frame is 3.11 MB and its luma 2.07. The transfers and each pass read and write theirs.
  const std::string optimized = succeed("edgepipe check p.yaml --memory copy -o null://");
  EXPECT_THAT(optimized, HasSubstr("gaussian 5x5 (luma and chroma)\n      with levels: lookup\n"));
  EXPECT_THAT(optimized,
              HasSubstr("Launches  6 for each frame\n            steps 2 to 3 are replayed"));
  EXPECT_THAT(optimized, HasSubstr("Moved     24.9 MB"));
  const std::string plain = succeed("edgepipe check p.yaml --memory copy -o null:// --no-optimize");
  EXPECT_THAT(plain, HasSubstr("Launches  9 for each frame\n  Moved     29.0 MB"));
  EXPECT_THAT(plain, HasSubstr("Memory    45.6 MB for the stages and 24.9 MB for the outputs"));
}

TEST_F(Commands, StagesDescribesEachParameter) {
  EXPECT_THAT(succeed("edgepipe stages"), HasSubstr("gaussian       Blurs"));
  EXPECT_THAT(succeed("edgepipe stages sobel"),
              HasSubstr("size: an odd whole number from 3 to 5 (default 3)"));
}

TEST_F(Commands, TheStageReferenceIsCurrent) {
  EXPECT_EQ(succeed("edgepipe stages --markdown"), read_file(source_dir() / "docs/stages.md"))
      << "run: build/edgepipe stages --markdown > docs/stages.md";
}

/// An example may leave out the heading of its stages, and the sources that they read.
Draft completed(std::string yaml) {
  if (yaml.starts_with('-')) yaml.insert(0, "stages:\n");
  if (yaml.find("sources:") == std::string::npos) {
    std::smatch two;
    yaml += std::regex_search(yaml, two, std::regex(R"(input: \[(\w+), (\w+)\])"))
                ? fmt::format("sources: {{{}: {{uri: 'test://'}}, {}: {{uri: 'test://'}}}}",
                              two.str(1), two.str(2))
                : "sources: {input: {uri: 'test://', width: 1280, height: 720}}";
  }
  return read_draft(parse_document(yaml, "example.yaml"));
}

/// Or the plan could choose a size that suits it.
Graph at_720p(Graph graph) {
  for (SourceSpec& source : graph.sources) {
    source.width = 1280;
    source.height = 720;
  }
  return graph;
}

TEST_F(Docs, ExamplePipelinesAreValid) {
  write("look.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  write(
      "lens.yaml",
      "{width: 1920, height: 1080, k: [900, 0, 960, 0, 900, 540, 0, 0, 1], d: [-0.2, 0, 0, 0, 0]}");
  write("boxes.jsonl", "");
  succeed("ffmpeg -v error -f lavfi -i color=s=8x8 -frames:v 1 logo.png");
  int examples = 0;
  for (const char* page : {"README.md", "docs/pipelines.md", "docs/offline.md", "docs/stages.md",
                           "docs/events.md", "docs/detection.md", "docs/shared-memory.md"}) {
    const std::string text = read_file(source_dir() / page);
    for (std::size_t start = 0; (start = text.find("```yaml\n", start)) != std::string::npos;
         ++examples) {
      start += 8;
      const std::string yaml = text.substr(start, text.find("```", start) - start);
      if (yaml.find("type: kernel") != std::string::npos) continue;  // KernelChecks has NVRTC.
      if (yaml.find("type: detect") != std::string::npos) continue;  // test_manual.py has models.
      EXPECT_NO_THROW(dry_plans(at_720p(build_graph(completed(yaml), path(""))), MemoryMode::copy))
          << yaml;
    }
  }
  EXPECT_GT(examples, stage_types().size());
}

TEST_F(Commands, AnInstallationFindsItsPipelinesWhereverItIsMoved) {
  // Naming the component keeps this from replacing the manifest of a real installation.
  succeed("cmake --install \"$0\" --component Unspecified --prefix prefix && mv prefix moved");
  EXPECT_THAT(succeed("moved/bin/edgepipe check edges"),
              HasSubstr("/moved/share/edgepipe/pipelines/edges.yaml is valid"));
  succeed("moved/bin/edgepipe run edges -o out.mp4 --set input.frames=3" +
          std::string(kSmallPattern));
  EXPECT_EQ(count_frames("out.mp4"), 3);
}

/// The whole program on each back end. It makes its own input, so that it needs only GStreamer.
class WholeProgram : public Workspace, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    choose_backend(GetParam(), backend);
  }

  std::string on_backend() const {
    return backend.device->is_gpu() ? " --device cuda --memory " + name_of(backend.mode)
                                    : " --device cpu";
  }

  void make_clip(const std::string& file, int frames) const {
    succeed(fmt::format(
        "edgepipe run enhance --device cpu -i test:// --set input.frames={} --set input.width=640 "
        "--set input.height=360 -o {}",
        frames, file));
  }

  Backend backend{};
};

TEST_P(WholeProgram, ReportsWhatItDid) {
  make_clip("in.mp4", 20);
  succeed("edgepipe run edges -i in.mp4 -o out.mp4 --report report.json" + on_backend());
  const nlohmann::json report = read_json("report.json");
  const int uploads = report["sources"]["input"]["cuda_memory"] == true ? 0 : 1;
  const std::map<MemoryMode, int> planes_moved{
      {MemoryMode::host, 0}, {MemoryMode::mapped, 0}, {MemoryMode::copy, uploads + 1}};
  EXPECT_EQ(report["device"], backend.device->is_gpu() ? "cuda" : "cpu");
  EXPECT_EQ(report["memory"], name_of(backend.mode));
  EXPECT_EQ(report["frames_in"], 20);
  EXPECT_EQ(report["frames_out"], 20);
  EXPECT_EQ(report["frames_dropped"], 0);
  EXPECT_EQ(report["cpu_copied_bytes"], 0);
  EXPECT_EQ(report["gpu_copied_bytes"], 20 * 640 * 360 * planes_moved.at(backend.mode));
  EXPECT_GT(report["fps"], 0);
  // The Gaussian does grayscale's lookup, unless it would have to gather from mapped memory.
  const bool is_folded = backend.mode != MemoryMode::mapped || uploads == 0;
  EXPECT_EQ(report["passes"], is_folded ? 2 : 3);
  EXPECT_EQ(report["stages"]["grayscale"]["total_ms"] == 0, is_folded);
  for (const char* stage : {"gaussian", "sobel"}) EXPECT_GT(report["stages"][stage]["total_ms"], 0);

  succeed("edgepipe run edges -i in.mp4 -o null:// --no-optimize --report plain.json" +
          on_backend());
  EXPECT_EQ(read_json("plain.json")["passes"], 3);
  EXPECT_GT(read_json("plain.json")["stages"]["grayscale"]["total_ms"], 0);
}

TEST_P(WholeProgram, TracesEachStepOfEachFrame) {
  succeed(
      "edgepipe run edges -o null:// --set input.frames=9 --trace trace.json --frames-in-flight 3" +
      (kSmallPattern + on_backend()));
  const nlohmann::json trace = read_json("trace.json");
  std::map<int, double> stream_free_at;
  std::multiset<std::string> steps;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    steps.insert(event["name"].get<std::string>());
    EXPECT_GE(event["dur"], 0);
    EXPECT_GE(event["ts"].get<double>(), stream_free_at[event["tid"]]) << event;
    stream_free_at[event["tid"]] = event["ts"].get<double>() + event["dur"].get<double>();
  }
  EXPECT_EQ(stream_free_at.size(), 3);
  EXPECT_EQ(steps.count("sobel"), 9);
  EXPECT_EQ(steps.count("upload"), backend.mode == MemoryMode::copy ? 9 : 0);
}

TEST_P(WholeProgram, ShippedPipelinesWriteTheCpusBytes) {
  make_clip("in.mp4", 12);
  for (const auto& pipeline : std::filesystem::directory_iterator(source_dir() / "pipelines")) {
    // Those with a model have tests of their own.
    if (pipeline.path().extension() != ".yaml" ||
        read_file(pipeline).find("type: detect") != std::string::npos)
      continue;
    const bool has_lens = read_file(pipeline).find("type: undistort") != std::string::npos;
    const auto outputs = [&](const std::string& options) {
      succeed(fmt::format("edgepipe run '{}' -i in.mp4 --overwrite -o a.y4m -o a.png -o a.jpg {}{}",
                          pipeline.path().string(), options,
                          has_lens ? " --set undistort.field_of_view=100" : ""));
      return read("a.y4m") + read("a.png") + read("a.jpg");
    };
    EXPECT_TRUE(outputs(on_backend()) == outputs("--device cpu --frames-in-flight 1 --no-optimize"))
        << pipeline;
  }
}

TEST_P(WholeProgram, ReadsTheRangeOfAStreamThatNamesNoPrimaries) {
  // On a GPU, this is NVDEC's to decode.
  write("empty.yaml", "stages: []");
  succeed(
      "edgepipe run empty.yaml -o in.mp4 --set input.frames=3 --set input.range=full "
      "--set input.matrix=bt709" +
      std::string(kSmallPattern));
  succeed("edgepipe run empty.yaml -i in.mp4 -o null:// --report report.json" + on_backend());
  EXPECT_THAT(read_json("report.json")["sources"]["input"]["format"].get<std::string>(),
              testing::EndsWith("bt709 full"));
}

TEST_P(WholeProgram, KeepsNvdecsFramesOnTheGpu) {
  if (!backend.device->is_gpu() ||
      shell("gst-inspect-1.0 nvh264dec | grep -q CUDAMemory").status != 0) {
    GTEST_SKIP() << "needs NVDEC, and GStreamer 1.22";
  }
  make_clip("in.mp4", 60);
  const std::string run = "edgepipe run low-light -i in.mp4 --start 1.5 ";
  succeed(run + "-o out.y4m --report report.json" + on_backend());
  succeed(run + "-o cpu.y4m --device cpu --set input.decoder=software");
  const nlohmann::json report = read_json("report.json");
  EXPECT_EQ(report["sources"]["input"]["cuda_memory"], true);
  EXPECT_EQ(report["sources"]["input"]["nvmm"], false);
  EXPECT_FALSE(report["other_steps"].contains("upload"));
  EXPECT_EQ(report["cpu_copied_bytes"], 0);
  EXPECT_EQ(report["frames_out"], 15);
  EXPECT_TRUE(read("out.y4m") == read("cpu.y4m"));
}

TEST_P(WholeProgram, LosesNoFrameWhereTheSizeChanges) {
  write("empty.yaml", "stages: []");
  for (const std::string width : {"320", "640"}) {
    succeed(
        fmt::format("edgepipe run empty.yaml --device cpu -i test:// --set input.frames=20 --set "
                    "input.width={0} --set input.height=240 -o {0}.ts",
                    width));
  }
  succeed("cat 320.ts 640.ts 320.ts >in.ts");
  succeed("edgepipe run empty.yaml -i in.ts -o out.y4m --report report.json" + on_backend());
  succeed("edgepipe run empty.yaml -i in.ts -o cpu.y4m --device cpu --set input.decoder=software");
  EXPECT_EQ(read_json("report.json")["frames_out"], 60);
  EXPECT_TRUE(read("out.y4m") == read("cpu.y4m"));
}

TEST_P(WholeProgram, PeakMemoryDoesNotGrowWithTheClip) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer holds on to freed memory";
#endif
  const auto peak = [&](int frames) {
    const std::string clip = fmt::format("{}.mp4", frames);
    make_clip(clip, frames);
    const Finished finished = shell(
        "edgepipe run exposure --overwrite -o out.mp4 -o after=out.jsonl --trace trace.json -i " +
        clip + on_backend());
    EXPECT_EQ(finished.status, 0) << finished.err;
    return static_cast<double>(finished.peak_kilobytes);
  };
  EXPECT_LE(peak(2000), 1.1 * peak(200));
}

RUN_ON_EVERY_BACKEND(WholeProgram);

}  // namespace
}  // namespace edgepipe::test
