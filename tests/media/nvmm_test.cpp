// The way through a Jetson's codecs, against stand-ins that hold it to their contract.

#include <numeric>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/stand_ins.hpp"

namespace edgepipe::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kFrames = 60;
constexpr int kFrameBytes = 330 * 66 * 3 / 2;

class Nvmm : public StandInsOnBackend {
 protected:
  void SetUp() override {
    StandInsOnBackend::SetUp();
    if (!IsSkipped()) make_clip("in.mp4");
  }

  /// What the pipeline makes of the clip with no hardware at all.
  std::string pixels_of(const std::string& pipeline) const {
    run({}, pipeline + " -i in.mp4 -o plain.y4m --device cpu --set input.decoder=software");
    return read("plain.y4m");
  }

  /// The stand-in encoder gives the same file for the same frames, however they reach it.
  std::string encoded_file(const std::string& pipeline) const {
    run({}, pipeline + " -i in.mp4 -o plain.mp4 --device cpu --set input.decoder=software");
    return read("plain.mp4");
  }

  static std::vector<std::string> fallbacks(const json& report) { return report["fallbacks"]; }
};

TEST_P(Nvmm, CopiesNothingFromDecoderToEncoderAndRegistersEachSurfaceOnce) {
  for (const std::string pipeline : {"edges", "blur.yaml", "enhance", "empty.yaml"}) {
    const std::string expected = encoded_file(pipeline);
    for (const int jetpack : {6, 7}) {
      SCOPED_TRACE(fmt::format("{} on JetPack {}", pipeline, jetpack));
      const json report = run({.jetpack = jetpack}, pipeline + " -i in.mp4 -o out.mp4");
      EXPECT_EQ(report["frames_out"], kFrames);
      EXPECT_EQ(report["cpu_copied_bytes"], 0);
      EXPECT_EQ(report["sources"]["input"]["nvmm"], true);
      EXPECT_EQ(report["outputs"]["output"]["nvmm"], true);
      EXPECT_THAT(fallbacks(report), ElementsAre());

      const json counts = ledger();
      EXPECT_FALSE(counts.contains("Map"));
      // A pool need not use all of its surfaces.
      EXPECT_LE(counts["RegisterImage"],
                counts["converter surfaces"].get<int>() + counts["Create"].get<int>());
      EXPECT_EQ(counts["MapEglImage"], counts["RegisterImage"]);
      EXPECT_LE(counts["Create"], 15);
      EXPECT_TRUE(read("out.mp4") == expected);
    }
  }
}

TEST_P(Nvmm, KernelsWorkInTheSurfacesThemselves) {
  EXPECT_EQ(run({}, "blur.yaml -i in.mp4 -o out.mp4 --memory mapped")["gpu_copied_bytes"], 0);
  EXPECT_EQ(run({}, "blur.yaml -i in.mp4 -o out.mp4 --memory copy")["gpu_copied_bytes"], 0);
  EXPECT_EQ(run({}, "empty.yaml -i in.mp4 -o out.mp4")["gpu_copied_bytes"], kFrames * kFrameBytes);
}

TEST_P(Nvmm, FeedsSurfacesAndOtherOutputsFromOnePicture) {
  const std::string blurred = pixels_of("blur.yaml");
  const std::string untouched = pixels_of("empty.yaml");
  const std::string encoded = encoded_file("blur.yaml");
  const json report =
      run({}, "blur.yaml -i in.mp4 -o a.mp4 -o b.mp4 -o blurred.y4m -o input=untouched.y4m");
  EXPECT_EQ(report["cpu_copied_bytes"], 0);
  EXPECT_TRUE(read("blurred.y4m") == blurred);
  EXPECT_TRUE(read("untouched.y4m") == untouched);
  EXPECT_TRUE(read("a.mp4") == encoded);
  EXPECT_TRUE(read("b.mp4") == encoded);
}

TEST_P(Nvmm, TakesColourFromTheSurfaceAndLabelsItsOwn) {
  for (const char* colors : {"bt601 full", "bt709 limited", "bt709 full", "bt2020 limited"}) {
    const std::string words = colors;
    const std::size_t space = words.find(' ');
    make_clip("tagged.mkv", fmt::format("--set input.matrix={} --set input.range={}",
                                        words.substr(0, space), words.substr(space + 1)));
    const json report = run({}, "blur.yaml -i tagged.mkv -o out.mkv");
    EXPECT_EQ(report["sources"]["input"]["format"], "330x66 nv12 " + words);
    EXPECT_EQ(report["outputs"]["output"]["nvmm"], true);
  }
  // No surface can be labelled so, and it is converted.
  const json overridden =
      run({}, "empty.yaml -i in.mp4 -o out.mkv --set input.matrix=bt2020 --set input.range=full");
  EXPECT_EQ(overridden["outputs"]["output"]["format"], "330x66 nv12 bt2020 limited");
  EXPECT_EQ(overridden["outputs"]["output"]["nvmm"], true);
  EXPECT_THAT(fallbacks(overridden), ElementsAre());
}

TEST_P(Nvmm, NeverMistakesANewSurfaceForAnOldOne) {
  const std::string expected = pixels_of("blur.yaml");
  const auto expect_right_pixels = [&](const Machine& machine) {
    EXPECT_EQ(run(machine, "blur.yaml -i in.mp4 -o out.y4m")["cpu_copied_bytes"], 0);
    EXPECT_TRUE(read("out.y4m") == expected) << machine.faults << machine.variables;
  };
  expect_right_pixels({.variables = "STAND_IN_POOL_FRAMES=7"});
  EXPECT_GT(ledger()["descriptors reused"], 0);
  expect_right_pixels({"new surfaces in old buffers"});
  expect_right_pixels({"own images"});
  EXPECT_FALSE(ledger().contains("MapEglImage"));
}

TEST_P(Nvmm, GivesAnEncoderAsManySurfacesAsItHolds) {
  const std::string expected = encoded_file("blur.yaml");
  run({.variables = "STAND_IN_ENCODER_HOLDS=30"},
      "blur.yaml -i in.mp4 -o out.mp4 --frames-in-flight 16");
  EXPECT_GT(ledger()["Create"], 30);
  EXPECT_TRUE(read("out.mp4") == expected);

  const Finished greedy = shell(edgepipe_on({.variables = "STAND_IN_ENCODER_HOLDS=999"}) +
                                "run edges -i test:// --set input.frames=99 --set input.width=64 "
                                "--set input.height=64 -o never.mp4");
  EXPECT_EQ(greedy.status, 1);
  EXPECT_THAT(greedy.err, HasSubstr("'never.mp4': the encoder has kept all 64 of its surfaces"));
  ledger();
}

TEST_P(Nvmm, FallsBackToMappedMemoryWhereEglFailsAndSaysWhy) {
  const std::string expected = encoded_file("blur.yaml");
  for (const auto& [fault, cause] : std::map<std::string, std::string>{
           {"MapEglImage", "NvBufSurfaceMapEglImage failed"},
           {"RegisterImage", "cuGraphicsEGLRegisterImage failed with CUDA error 999"},
           {"GetMappedEglFrame", "cuGraphicsResourceGetMappedEglFrame failed with CUDA error 211"},
           {"arrays", "CUDA maps it in blocks, not in rows"}}) {
    const json report = run({fault}, "blur.yaml -i in.mp4 -o out.mp4");
    const std::string reason =
        "': the CPU copies each frame between NVMM and mapped memory: " + cause;
    EXPECT_THAT(fallbacks(report), ElementsAre("'in.mp4" + reason, "'out.mp4" + reason));
    EXPECT_EQ(report["cpu_copied_bytes"], 2 * kFrames * kFrameBytes);
    EXPECT_EQ(report["sources"]["input"]["codec"], "nvv4l2decoder");
    EXPECT_EQ(report["sources"]["input"]["nvmm"], false);
    EXPECT_EQ(report["outputs"]["output"]["nvmm"], false);
    EXPECT_TRUE(read("out.mp4") == expected) << fault;
  }
  EXPECT_THAT(shell(edgepipe_on({"MapEglImage", "DISPLAY=localhost:10.0"}) +
                    "run edges -i in.mp4 -o null://")
                  .err,
              HasSubstr("NvBufSurfaceMapEglImage failed; unset DISPLAY"));
}

TEST_P(Nvmm, LosesNoFrameWhenEglFailsPartWay) {
  const std::string expected = encoded_file("blur.yaml");
  const std::string arguments = "blur.yaml -i in.mp4 -o out.mp4 ";
  for (const auto& [machine, more] : std::vector<std::pair<Machine, std::string>>{
           {{"RegisterImage@3"}, ""},
           {{"RegisterImage@10"}, ""},
           {{"RegisterImage@30", "STAND_IN_ENCODER_HOLDS=30"}, ""},
           {{"RegisterImage@70"}, "--nvmm uncached"}}) {
    const json report = run(machine, arguments + more);
    EXPECT_GT(report["cpu_copied_bytes"], 0) << machine.faults;
    EXPECT_THAT(fallbacks(report), testing::Contains(HasSubstr("RegisterImage failed")));
    EXPECT_TRUE(read("out.mp4") == expected) << machine.faults;
  }
}

TEST_P(Nvmm, RegistersForEachFrameOrNeverIfToldTo) {
  const std::string expected = encoded_file("blur.yaml");
  EXPECT_EQ(run({"stale"}, "blur.yaml -i in.mp4 -o out.mp4 --nvmm uncached")["cpu_copied_bytes"],
            0);
  EXPECT_GE(ledger()["RegisterImage"], 2 * kFrames);
  EXPECT_TRUE(read("out.mp4") == expected);

  const json report = run({}, "blur.yaml -i in.mp4 -o out.mp4 --nvmm off");
  EXPECT_FALSE(ledger().contains("MapEglImage"));
  EXPECT_EQ(report["cpu_copied_bytes"], 2 * kFrames * kFrameBytes);
  EXPECT_THAT(fallbacks(report), ElementsAre());
  EXPECT_TRUE(read("out.mp4") == expected);
}

RUN_ON(Nvmm, "stand_in", "cuda");

/// What does not depend on the device.
class NvmmCodecs : public StandIns {
 protected:
  void SetUp() override {
    StandIns::SetUp();
    make_clip("in.mp4");
  }

  std::vector<cv::Mat> frames_of(const std::string& file) const {
    return decode(file, "-pix_fmt yuv420p", {330, 66 * 3 / 2});
  }

  void expect_software_decoding(const Machine& machine, const std::string& cause) const {
    const json report = run(machine, "empty.yaml -i in.mp4 -o out.y4m");
    EXPECT_EQ(report["cpu_copied_bytes"], 0);
    EXPECT_THAT(
        report["fallbacks"].back().get<std::string>(),
        HasSubstr("'in.mp4': decoding with avdec_h264: nvv4l2decoder does not work (" + cause));
    EXPECT_EQ(count_frames("out.y4m"), kFrames);
  }

  void expect_software_encoding(const Machine& machine, const std::string& cause) const {
    const json report = run(machine, "edges -i in.mp4 -o out.mp4 --set input.decoder=software");
    EXPECT_EQ(report["cpu_copied_bytes"], 0);
    EXPECT_THAT(
        report["fallbacks"].back().get<std::string>(),
        HasSubstr("'out.mp4': encoding with x264enc: nvv4l2h264enc does not work (" + cause));
    EXPECT_EQ(count_frames("out.mp4"), kFrames);
  }
};

TEST_F(NvmmCodecs, GiveWhatFFmpegDecodes) {
  const std::vector<cv::Mat> expected = frames_of("in.mp4");
  run({}, "empty.yaml -i in.mp4 -o out.y4m -o video=out.mp4 --set video.quality=100");
  const std::vector<cv::Mat> decoded = frames_of("out.y4m");
  const std::vector<cv::Mat> encoded = frames_of("out.mp4");
  ASSERT_EQ(decoded.size(), expected.size());
  ASSERT_EQ(encoded.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(max_difference(decoded[i], expected[i]), 0) << i;
    EXPECT_GT(cv::PSNR(encoded[i], expected[i]), 45) << i;
  }
  EXPECT_EQ(probe("out.mp4", "frame=pts_time"), probe("in.mp4", "frame=pts_time"));
}

TEST_F(NvmmCodecs, KeepTheTagsThatASurfaceHasNoLabelFor) {
  const auto tags_after = [&](const std::string& options) {
    succeed("ffmpeg -v error -y -f lavfi -i testsrc2=s=320x720:d=0.2 -pix_fmt yuv420p " + options +
            " tagged.mp4");
    EXPECT_EQ(run({}, "empty.yaml -i tagged.mp4 -o out.mp4")["sources"]["input"]["nvmm"], true);
    return probe("out.mp4", "stream=color_space,color_transfer,color_primaries");
  };
  // The encoder tags the matrix only by way of the primaries.
  EXPECT_EQ(tags_after(""), "bt709,unknown,bt709");  // By its height, though labelled BT.601.
  EXPECT_EQ(tags_after("-colorspace smpte170m"), "smpte170m,unknown,smpte170m");
  EXPECT_EQ(tags_after("-colorspace bt2020nc -color_trc bt2020-10 -color_primaries bt2020"),
            "bt2020nc,bt2020-10,bt2020");
  EXPECT_EQ(tags_after("-colorspace bt2020nc -color_trc arib-std-b67 -color_primaries bt2020"),
            "bt709,bt709,bt709");
  EXPECT_THAT(shell(edgepipe_on({}) + "run edges -i tagged.mp4 -o null://").err,
              HasSubstr("it is HDR"));
}

TEST_F(NvmmCodecs, EncodeTheColoursThatFFmpegSeesInTheSource) {
  const auto shown = [&](const std::string& file) {
    return decode(file, "-pix_fmt rgb24 -sws_flags accurate_rnd+full_chroma_int", {64, 600}, 3)
        .at(0);
  };
  for (const std::string tags :
       {"-colorspace smpte170m -pix_fmt yuv420p", "-colorspace bt709 -pix_fmt yuvj420p",
        "-colorspace smpte170m -color_primaries bt709 -pix_fmt yuvj420p"}) {
    succeed("ffmpeg -v error -y -f lavfi -i color=0x30c050:s=64x600:d=0.2 " + tags + " tagged.mkv");
    const json report = run({}, "empty.yaml -i tagged.mkv -o out.ts --set output.quality=100");
    EXPECT_EQ(report["outputs"]["output"]["nvmm"], true);
    EXPECT_LE(max_difference(shown("out.ts"), shown("tagged.mkv")), 3) << tags;
  }
}

TEST_F(NvmmCodecs, TurnBlocksIntoRowsAfterAChangeOfSize) {
  const std::string make = "ffmpeg -v error -f lavfi -i testsrc2=d=0.2:s=";
  succeed(make + "330x66 a.h264 && " + make + "160x48 b.h264 && cat a.h264 b.h264 a.h264 >in.h264");
  run({}, "empty.yaml -i in.h264 -o expected.y4m --set input.decoder=software");
  EXPECT_EQ(run({}, "empty.yaml -i in.h264 -o out.y4m")["sources"]["input"]["nvmm"], true);
  EXPECT_TRUE(read("out.y4m") == read("expected.y4m"));
}

TEST_F(NvmmCodecs, CutARecordingAtAKeyframeThatComesEarly) {
  run({},
      "empty.yaml -i test:// --set input.width=64 --set input.height=64 --set input.frames=135 "
      "-o rec/out.mkv --set output.segment=1s");
  std::vector<int> lengths;
  for (const auto& file : std::filesystem::directory_iterator(path("rec")))
    lengths.push_back(count_frames(file.path()));
  EXPECT_THAT(lengths, testing::SizeIs(5));
  EXPECT_THAT(lengths, testing::Each(testing::Le(34)));
  EXPECT_EQ(std::reduce(lengths.begin(), lengths.end()), 135);
}

TEST_F(NvmmCodecs, ABoardWithoutEncoderElementsSaysWhyItUsesSoftware) {
  const json report = run({"register encoders"}, "edges -i in.mp4 -o out.mp4");
  EXPECT_THAT(report["fallbacks"].dump(),
              HasSubstr("encoding with x264enc: this board has no nvv4l2h264enc"));
}

TEST_F(NvmmCodecs, FramesThatTheEncoderKeepsAreCounted) {
  // Its trial takes the first two.
  const Finished run = shell(edgepipe_on({"silent encoder@53"}) + "run edges -i in.mp4 -o out.mp4");
  EXPECT_THAT(run.err, HasSubstr("'out.mp4' lacks 10 frames"));
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(count_frames("out.mp4"), kFrames - 10);
}

TEST_F(NvmmCodecs, ADecoderThatFailsItsTrialGivesWayToSoftware) {
  expect_software_decoding({"start decoder"}, "Cannot identify device");
  expect_software_decoding({"decode"}, "decode failed");
  expect_software_decoding({"silent decoder"}, "it has no picture");
  expect_software_decoding({"start converter"}, "Cannot identify device");
  expect_software_decoding({"convert"}, "convert failed");
  expect_software_decoding({"blocks"}, "its surfaces are in blocks");
  expect_software_decoding({"MapEglImage,Map"}, "NvBufSurfaceMap failed");
  expect_software_decoding({"MapEglImage,SyncForCpu"}, "NvBufSurfaceSyncForCpu failed");
}

TEST_F(NvmmCodecs, AnEncoderThatFailsItsTrialGivesWayToSoftware) {
  expect_software_encoding({"start encoder"}, "Cannot identify device");
  expect_software_encoding({"encode"}, "encode failed");
  expect_software_encoding({"silent encoder"}, "it gave nothing");
  expect_software_encoding({"Create"}, "NvBufSurfaceCreate failed");
  expect_software_encoding({"Create@5"}, "NvBufSurfaceCreate failed");
  expect_software_encoding({"MapEglImage,Map"}, "NvBufSurfaceMap failed");
  expect_software_encoding({"MapEglImage,SyncForDevice"}, "NvBufSurfaceSyncForDevice failed");
}

TEST_F(NvmmCodecs, WithoutAnEncoderX264IsFedFromSurfacesWithoutACpuCopy) {
  for (const std::string pipeline : {"edges", "empty.yaml"}) {
    const json report = run({"start encoder"}, pipeline + " -i in.mp4 -o out.mp4");
    EXPECT_EQ(report["sources"]["input"]["nvmm"], true);
    EXPECT_EQ(report["outputs"]["output"]["codec"], "H.264 (x264enc)");
    EXPECT_EQ(report["cpu_copied_bytes"], 0);
    EXPECT_EQ(count_frames("out.mp4"), kFrames);
  }
}

TEST_F(NvmmCodecs, WithoutTheLibraryBothAreLeftAlone) {
  if (std::filesystem::exists("/etc/nv_tegra_release")) GTEST_SKIP() << "a Jetson has the library";
  std::string command = edgepipe_on({.jetpack = 0});
  command.erase(command.find("-on-stand-ins"), std::string("-on-stand-ins").size());
  const Finished finished = shell(command + "run edges -i in.mp4 -o out.mp4 --device cpu");
  EXPECT_EQ(finished.status, 0);
  for (const std::string element : {"nvv4l2decoder", "nvv4l2h264enc"}) {
    EXPECT_THAT(
        finished.err,
        testing::ContainsRegex(
            element +
            " does not work .libnvbufsurface[^\n]* is in the package nvidia-l4t-multimedia-utils"));
  }
  EXPECT_EQ(count_frames("out.mp4"), kFrames);
}

TEST_F(NvmmCodecs, AFailureAfterTheTrialLeavesNoFileAndNoSurface) {
  for (const std::string fault : {"decode@30", "convert@30", "encode@30"}) {
    const Finished finished = shell(edgepipe_on({fault}) + "run edges -i in.mp4 -o out.mp4");
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr(fault.substr(0, fault.find('@')) + " failed"));
    EXPECT_FALSE(std::filesystem::exists(path("out.mp4")));
    ledger();
  }
}

TEST_F(NvmmCodecs, StopEarlyWithEverySurfaceReturned) {
  EXPECT_EQ(run({}, "edges -i in.mp4 -o first.jpg")["frames_out"], 1);
  EXPECT_THAT(
      succeed(edgepipe_on({}) + "check empty.yaml -i in.mp4 -o out.mp4"),
      testing::ContainsRegex("source .*, in NVMM\n.*output .*, in NVMM\n.*copy to surface"));
  ledger();
}

TEST_F(NvmmCodecs, LeaveJpegToTheDecoderWhosePixelsAreKnown) {
  run({}, "empty.yaml -i in.mp4 -o picture.jpg");
  const json report = run({}, "empty.yaml -i picture.jpg -o null://");
  EXPECT_EQ(report["sources"]["input"]["codec"], "libjpeg-turbo");
  EXPECT_TRUE(report["fallbacks"].empty());
}

TEST_F(NvmmCodecs, KeepTheirChatterOutOfAVideoOnStandardOutput) {
  succeed("ln -s /dev/stdout piped.y4m");
  run({}, "empty.yaml -i in.mp4 -o out.y4m");
  const Finished piped = shell(edgepipe_on({}) + "run empty.yaml -i in.mp4 -o piped.y4m | cat");
  EXPECT_THAT(piped.err, HasSubstr("Opening in BLOCKING MODE"));
  EXPECT_TRUE(piped.out == read("out.y4m"));
}

}  // namespace
}  // namespace edgepipe::test
