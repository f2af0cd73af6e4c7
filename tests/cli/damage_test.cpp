// A file that has lost frames gives the rest, and says so.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/clips.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using Damage = Clips;

TEST_F(Damage, ATruncatedFileGivesWhatCanBeDecodedAndFails) {
  make_clip_with_sound(
      "-movflags faststart -bf 0 a.mp4 -movflags frag_keyframe+empty_moov -g 10 -bf 0 "
      "fragments.mp4 -bf 0 a.mkv "
      "-live 1 -bf 0 live.mkv -c:v libx264 -bf 0 a.ts a.avi -c:v libx264 -bf 0 -c:a aac a.flv -an "
      "-c:v libvpx a.ivf a.y4m",
      4);
  for (const std::string file : {"a.mp4", "fragments.mp4", "a.mkv", "live.mkv", "a.ts", "a.avi",
                                 "a.flv", "a.ivf", "a.y4m"}) {
    SCOPED_TRACE(file);
    EXPECT_THAT(run("-o null:// -i " + file), Not(HasSubstr("warning")));
    const std::string cut = "cut-" + file;
    write(cut, read(file).substr(0, read(file).size() * 2 / 3 / 188 * 188 + 99));
    const Finished finished = shell(kRun + ("-o out.mp4 --report report.json -i " + cut));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, testing::ContainsRegex("error: cannot read all of '" + cut +
                                                     "': it is .*cut short"));
    EXPECT_EQ(read_json("report.json")["damage"].size(), 1);
    // FFmpeg also shows the frame that the cut runs through.
    EXPECT_NEAR(count_frames("out.mp4"), checksums(cut).size(), 1);
    run("-o null:// --duration 1 -i " + cut);
  }
}

TEST_F(Damage, ATruncatedJpegFailsToo) {
  succeed("ffmpeg -v error -f lavfi -i testsrc2=d=0.04 -pix_fmt yuvj420p in.jpg");
  write("cut.jpg", read("in.jpg").substr(0, read("in.jpg").size() / 2));
  const Finished finished = shell(kRun + std::string("-i cut.jpg -o out.png"));
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("cut short"));
  EXPECT_EQ(probe("out.png", "stream=width"), "320");
}

TEST_F(Damage, InTheMiddleFailsUnlessAnExcerptAvoidsIt) {
  make_clip(
      "-g 10 a.mp4 -g 10 -movflags frag_keyframe+empty_moov fragments.mp4 -g 10 "
      "-cluster_time_limit 200 a.mkv "
      "-g 10 -c:v libx264 a.ts -g 10 a.avi -g 10 -c:v libx264 h264.avi -g 10 a.flv -g 10 a.ogv",
      8);
  for (const std::string file :
       {"a.mp4", "fragments.mp4", "a.mkv", "a.ts", "a.avi", "h264.avi", "a.flv", "a.ogv"}) {
    SCOPED_TRACE(file);
    std::string bytes = read(file);
    std::fill_n(bytes.begin() + std::ssize(bytes) / 2, bytes.size() / 9, '\0');
    const std::string damaged = "damaged-" + file;
    write(damaged, bytes);
    const Finished finished = shell(kRun + ("-o out.y4m -i " + damaged));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("cannot read all of '" + damaged + "': it is damaged"));
    EXPECT_THAT(count_frames("out.y4m"), testing::AllOf(testing::Gt(60), testing::Lt(200)));
    run("-o null:// --duration 1 -i " + damaged);
    // A loss of AVI's chunks shows only at its end.
    if (!file.ends_with(".avi")) {
      EXPECT_EQ(shell(kRun + ("-o null:// --start 1 --duration 6 -i " + damaged)).status, 1);
    }
  }
  run("-o null:// --start 7 -i damaged-a.mp4");
  run("-o null:// --start 7 -i damaged-a.ts");
}

TEST_F(Damage, ToTheFirstFrameFails) {
  make_clip("-g 10 a.mp4 -g 10 -c:v mjpeg a.mov");
  for (const std::string file : {"a.mp4", "a.mov"}) {
    std::string bytes = read(file);
    const std::size_t size = std::stoul(probe(file, "packet=size"));
    write(file, bytes.replace(bytes.find("mdat") + 4, size, size, '\0'));
    const Finished finished = shell(kRun + ("-o out.y4m -i " + file));
    EXPECT_EQ(finished.status, 1) << file;
    EXPECT_THAT(finished.err, HasSubstr("it is damaged")) << file;
    EXPECT_GE(count_frames("out.y4m"), 40) << file;
  }
}

TEST_F(Damage, IncludesAChangeOfCodec) {
  make_clip("-c:v libx264 a.ts b.ts", 8);
  succeed("cat a.ts b.ts a.ts >in.ts");
  const Finished finished = shell(kRun + std::string("-i in.ts -o null://"));
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("cannot read all of"));
}

TEST_F(Damage, IsNotSeenInPaddingOrInAChain) {
  make_clip("-movflags frag_keyframe+empty_moov a.mp4 a.ogv -serial_offset 5 b.ogv");
  write("padded.mp4", read("a.mp4") + std::string(999, '\0'));
  EXPECT_THAT(run("-i padded.mp4 -o null://"), Not(HasSubstr("warning")));
  write("chain.ogv", read("a.ogv") + read("b.ogv"));
  EXPECT_THAT(run("-i chain.ogv -o null://"), HasSubstr("Processed 100 frames"));
}

TEST_F(Damage, IsNotSeenInARecordingThatBeginsMidway) {
  make_clip("-g 20 -c:v libx264 -x264-params open-gop=1 h264.ts -g 20 -bf 2 mpeg2.ts", 4);
  for (const std::string file : {"h264.ts", "mpeg2.ts"}) {
    write("late.ts", read(file).substr(read(file).size() / 3 / 188 * 188));
    EXPECT_THAT(run("-i late.ts -o out.y4m"), Not(HasSubstr("warning"))) << file;
    EXPECT_EQ(checksums("out.y4m"), checksums("late.ts")) << file;
  }
}

}  // namespace
}  // namespace edgepipe::test
