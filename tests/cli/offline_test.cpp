// Excerpts, sequences of pictures, pipes and awkward names.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/clips.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;

using Offline = Clips;

TEST_F(Offline, AnExcerptHasExactlyItsFrames) {
  make_clip("-g 40 in.mp4 -g 40 -output_ts_offset 60 in.mkv -c:v libx264 in.ts in.h264 in.y4m", 8);
  for (const std::string input : {"in.mp4", "in.mkv", "in.ts", "in.h264", "in.y4m"}) {
    const std::vector<std::string> all = checksums(input);
    ASSERT_EQ(all.size(), 200);
    run("--start 0:05.01 --duration 1s -o out.y4m -i " + input);
    EXPECT_EQ(checksums("out.y4m"), std::vector(all.begin() + 126, all.begin() + 151)) << input;
    run("--start 7.6 -o out.y4m -i " + input);
    EXPECT_EQ(checksums("out.y4m"), std::vector(all.begin() + 190, all.end())) << input;
  }
  run("-i in.mp4 --start 4 --duration 80ms -o out.mp4");
  EXPECT_THAT(frame_times("out.mp4"), testing::ElementsAre(0, 0.04));
}

TEST_F(Offline, AnExcerptNeedsNoIndex) {
  make_clip_with_sound("-preset ultrafast -g 700 in.mp4", 60);
  succeed("ffmpeg -v error -i in.mp4 -c copy in.flv -c copy -live 1 in.mkv");
  const std::vector<std::string> all = checksums("in.mp4");
  for (const std::string input : {"in.flv", "in.mkv"}) {
    // The first is 27 s after its keyframe.
    for (const int start : {55, 57}) {
      run(fmt::format("--start {} --duration 1 -o out.y4m -o out.mp4 -i {}", start, input));
      EXPECT_EQ(checksums("out.y4m"),
                std::vector(all.begin() + 25L * start, all.begin() + 25L * start + 25))
          << input;
      EXPECT_THAT(beeps("out.mp4"), testing::Pointwise(testing::DoubleNear(0.005), {0.2, 0.7}))
          << input;
    }
  }
}

TEST_F(Offline, AnExcerptOfJoinedRecordingsCountsThroughThem) {
  make_clip("-c:v libx264 -g 25 long.ts", 20);
  make_clip("-c:v libx264 -vf negate short.ts", 3);
  succeed("cat short.ts long.ts >in.ts");
  run("--start 21 -i in.ts -o out.y4m");
  const std::vector<std::string> all = checksums("long.ts");
  EXPECT_EQ(checksums("out.y4m"), std::vector(all.begin() + 450, all.end()));
}

TEST_F(Offline, AnExcerptDoesNotStartInAGradualRefresh) {
  make_clip("-x264-params intra-refresh=1:keyint=75:bframes=0 -s 320x48 in.mp4", 8);
  run("--start 7.4 -i in.mp4 -o out.y4m");
  const std::vector<std::string> all = checksums("in.mp4");
  EXPECT_EQ(checksums("out.y4m"), std::vector(all.begin() + 185, all.end()));
}

TEST_F(Offline, AnExcerptThatCannotBeIsRefused) {
  make_clip("in.mp4");
  const std::string command = kRun + std::string("-o out.mp4 ");
  expect_refusal(command + "-i in.mp4 --start 1:00", 1,
                 "'in.mp4' ends at 2.00 s, and has no frame from 60 s on");
  make_clip("-bf 2 -g 7 in.avi");
  expect_refusal(command + "-i in.avi --start 9", 1, "'in.avi' ends at 2.0");
  expect_refusal(command + "-i in.mp4 --start 1,5", 2, "write decimals with a point");
  expect_refusal(command + "-i in.mp4 --duration 0", 2, "--duration: 'duration' must be");
  expect_refusal(command + "-i test:// --start 1", 2, "--start: unknown key 'start'");
  expect_refusal("edgepipe check edges --start 1", 2, "--start: there is no file to start in");
  expect_refusal(command + "-i in.mp4 --start 1 --set input.loop=true", 2,
                 "a file that loops is played whole");
  expect_refusal(command + "-i in.mp4 --start 0.01 --duration 0.01", 1, "the next is at 0.040 s");
  EXPECT_FALSE(exists(path("out.mp4")));
}

TEST_F(Offline, ADurationEndsALiveSourceToo) {
  run("-i test:// --set input.width=64 --set input.height=48 --duration 0.5 -o out.mp4");
  EXPECT_LT(frame_times("out.mp4").back(), 0.5);
}

TEST_F(Offline, PicturesGoInAndOutInTheOrderOfTheirNumbers) {
  succeed("mkdir in out");
  make_clip("-start_number 7 in/%d.png %d.png", 0.4);
  succeed("mv in/16.png in/100.png; cp in/7.png in/07.png; cp in/7.png in/cover.png");
  run("-i in/%d.png -o 'out/50% %03d.png' -o out.mp4 --set input.fps=5");
  EXPECT_EQ(probe("out.mp4", "stream=r_frame_rate,nb_read_frames"), "5/1,10");
  succeed("cmp <(cd out; ls) <(seq -f '50%% %03g.png' 10)");
  EXPECT_EQ(checksums("out/50%% %03d.png"), checksums("%d.png"));

  expect_refusal("edgepipe run edges -i in/%d.png -o 'out/50% %03d.png'", 2,
                 "'out/50% 001.png' already exists");
  expect_refusal("edgepipe run edges -i in/%d.png -o in/%d.png --overwrite", 2, "is also an input");
  expect_refusal("edgepipe run edges -i in/%04d.png -o null://", 2, "no file has such a name");
  expect_refusal("edgepipe run edges -i in/%d.png -o gone/%d.png", 1, "its folder does not exist");
}

TEST_F(Offline, ABadPictureIsLeftOutOfASequenceAndNamed) {
  make_clip("%d.jpg", 0.2);
  write("4.jpg", "no picture");
  const Finished finished = shell(kRun + std::string("-i %d.jpg -o out.y4m"));
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("'4.jpg': it is not a picture"));
  EXPECT_EQ(count_frames("out.y4m"), 4);
}

TEST_F(Offline, OtherKindsOfPictureAreRead) {
  make_clip("-pix_fmt rgb24 in.png", 0.04);
  succeed("ffmpeg -v error -i in.png in.bmp in.tiff");
  for (const std::string input : {"in.bmp", "in.tiff"}) {
    run("-o out.png -i " + input);
    EXPECT_EQ(checksums("out.png"), checksums("in.png")) << input;
  }
}

TEST_F(Offline, Y4mGoesThroughPipes) {
  make_clip("in.mp4");
  const std::string head = "set -o pipefail; ffmpeg -v error -i in.mp4 -f yuv4mpegpipe - | ";
  succeed(head + kRun + "-i - -o - | ffmpeg -v error -i - -qp 0 out.mkv");
  EXPECT_EQ(checksums("out.mkv"), checksums("in.mp4"));
  run("-i <(ffmpeg -v error -i in.mp4 -f yuv4mpegpipe -) -o out.y4m");
  EXPECT_EQ(checksums("out.y4m"), checksums("in.mp4"));

  expect_refusal(std::string("cat in.mp4 2>/dev/null | ") + kRun + "-i - -o null://", 1,
                 "a pipe must carry Y4M");
  expect_refusal(std::string("true | ") + kRun + "-i - -o null://", 1,
                 "nothing came through the pipe");
  expect_refusal(std::string("set -o pipefail; ") + kRun + "-i test:// -o - | head -c 9", 1,
                 "Broken pipe");
}

TEST_F(Offline, ASilentPipeCanBeInterrupted) {
  make_clip("in.y4m", 0.2);
  EXPECT_EQ(shell(fmt::format(R"(mkfifo pipe.y4m; set -m
{}-i pipe.y4m -o %d.png &
exec 3>pipe.y4m; cat in.y4m >&3
until [[ -e 5.png ]]; do sleep 0.05; done
kill -INT $!; wait $!)",
                              kRun))
                .status,
            130);
}

TEST_F(Offline, AnyNameWorks) {
  make_clip_with_sound("in.mp4 -frames:v 1 in.png", 0.2);
  const std::string name = R"(a 'b' "c" ! 100%d%20 #1 $HOME [ж] 夜景 \)";
  write(name + ".MP4", read("in.mp4"));
  write("50%done.PNG", read("in.png"));
  write("name", name);
  run(R"sh(-i "$(<name).MP4" -o "$(<name) 2.MKV" -o 100%done.JPG)sh");
  run("-i 50%done.PNG -o 7%.PNG");
  succeed(R"sh(mv "$(<name) 2.MKV" out.mkv; test -s 100%done.JPG -a -s 7%.PNG)sh");
  EXPECT_EQ(count_frames("out.mkv"), 5);
  EXPECT_EQ(probe_sound("out.mkv", "stream=codec_name"), "aac");
}

TEST_F(Offline, APipelineFileReadsTheSameHoweverItWasSaved) {
  const std::string plain =
      "stages:\n  - type: resize\n    width: 32\n    method: area\n  - {type: flip, direction: "
      "both}\n";
  std::string wide = "\xff\xfe";
  for (const char letter : plain) wide += {letter, '\0'};
  make_clip("in.y4m", 0.04);
  const auto result = [&](const std::string& yaml) {
    write("mine.yaml", yaml);
    return succeed("edgepipe run mine.yaml -i in.y4m -o -");
  };
  const std::string expected = result(plain);
  ASSERT_THAT(expected, testing::StartsWith("YUV4MPEG2 W32 H24"));
  EXPECT_EQ(result("\xef\xbb\xbfstages:\r\n  - type: Resize\r\n    width: 32\r\n    method: "
                   "AREA\r\n  - {type: FLIP, direction: Both}\r\n"),
            expected);
  EXPECT_EQ(result(wide), expected);
}

}  // namespace
}  // namespace edgepipe::test
