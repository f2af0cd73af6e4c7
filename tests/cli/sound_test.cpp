// Sound stays beside its frames, or its loss is told.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/clips.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Sounds : public Clips {
 protected:
  /// Within an eighth of a frame.
  static auto are_at(const std::vector<double>& times) {
    return testing::Pointwise(testing::DoubleNear(0.005), times);
  }

  std::string packets(const std::string& file) const {
    return succeed("ffmpeg -v error -i " + file +
                   " -vn -c copy -f framecrc - | awk -F, '!/^#/ {print $3, $5, $6}'");
  }
};

TEST_F(Sounds, AreCopiedPacketForPacket) {
  make_clip_with_sound("in.mp4");
  EXPECT_THAT(run("-i in.mp4 -o out.mp4 --report report.json"), Not(HasSubstr("warning")));
  EXPECT_EQ(packets("out.mp4"), packets("in.mp4"));
  EXPECT_EQ(frame_times("out.mp4"), frame_times("in.mp4"));
  EXPECT_THAT(read_json("report.json")["outputs"]["output"]["sound"].get<std::string>(),
              HasSubstr("AAC, copied"));
}

TEST_F(Sounds, AreConvertedWhereTheContainerCannotHoldThem) {
  struct Case {
    std::string made, in_mp4, in_mkv, in_ts;
  };
  for (const Case& each :
       std::vector<Case>{{"-c:v libx264 -c:a aac in.ts", "aac", "aac", "aac"},
                         {"-c:a ac3 in.mkv", "ac3", "ac3", "ac3"},
                         {"-c:a pcm_alaw -ar 8000 in.mkv", "aac", "pcm_alaw", "aac"},
                         {"-c:a pcm_s24le in.mov", "aac", "pcm_s24le", "aac"},
                         {"-c:a pcm_s16le -ac 6 in.mov", "aac", "aac", "aac"},
                         {"-c:a flac in.mkv", "aac", "flac", "aac"},
                         {"-c:a libopus in.mkv", "aac", "opus", "opus"},
                         {"-c:a eac3 -ac 6 in.mkv", "aac", "eac3", "aac"},
                         {"-c:a adpcm_ima_wav in.avi", "aac", "aac", "aac"}}) {
    SCOPED_TRACE(each.made);
    make_clip_with_sound(each.made);
    const std::string input = each.made.substr(each.made.rfind(' ') + 1);
    run("-o out.mp4 -o out.mkv -o out.ts -i " + input);
    const std::vector<double> expected = beeps(input);
    ASSERT_EQ(expected.size(), 4);
    for (const auto& [file, codec] :
         {std::pair{"out.mp4", each.in_mp4}, {"out.mkv", each.in_mkv}, {"out.ts", each.in_ts}}) {
      EXPECT_EQ(probe_sound(file, "stream=codec_name"), codec) << file;
      EXPECT_THAT(beeps(file), are_at(expected)) << file;
    }
  }
}

TEST_F(Sounds, AreCopiedIntoEachContainerThatHoldsThem) {
  for (const auto& [made, outputs] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"-c:a libmp3lame -ar 8000 in.mkv", {"out.mp4", "out.mkv", "out.ts"}},
           {"-c:a mp2 in.mkv", {"out.mkv", "out.ts"}},
           {"-c:a alac in.mov", {"out.mp4"}},
           {"-c:a libvorbis in.mkv", {"out.mkv"}},
           {"-c:a dca -strict -2 in.mkv", {"out.mkv", "out.ts"}},
           {"-c:a pcm_s16be in.mov", {"out.mkv"}},
           {"-c:v libx264 -c:a dca -strict -2 in.ts", {"out.mkv", "out.ts"}},
           {"-c:v libx264 -c:a libopus in.ts", {"out.mkv", "out.ts"}}}) {
    SCOPED_TRACE(made);
    make_clip_with_sound(made);
    const std::string input = made.substr(made.rfind(' ') + 1);
    run("-o out.mp4 -o out.mkv -o out.ts -i " + input);
    for (const std::string& file : outputs) {
      EXPECT_EQ(probe_sound(file, "stream=codec_name"), probe_sound(input, "stream=codec_name"))
          << file;
      EXPECT_THAT(beeps(file), are_at(beeps(input))) << file;
    }
  }
}

TEST_F(Sounds, OpusKeepsItsPaddingUnheard) {
  make_clip_with_sound("-c:a libopus in.mkv");
  run("-i in.mkv -o out.mkv");
  const auto samples = [&](const std::string& file) {
    return succeed("ffmpeg -v error -i " + file + " -f s16le -");
  };
  EXPECT_TRUE(samples("out.mkv") == samples("in.mkv"));
  EXPECT_THAT(beeps("out.mkv"), testing::Pointwise(testing::DoubleNear(0.002), beeps("in.mkv")));
}

TEST_F(Sounds, ThatStartBeforeOrAfterTheVideoStayInStep) {
  make_clip_with_sound("plain.mp4");
  for (const std::string shifted :
       {"-map 0:v -map 1:a in.mp4", "-map 1:v -map 0:a in.mp4", "-map 1:v -map 0:a in.mkv"}) {
    succeed("ffmpeg -v error -y -i plain.mp4 -itsoffset 0.33 -i plain.mp4 -c copy " + shifted);
    const std::string input = shifted.substr(shifted.rfind(' ') + 1);
    run("-o out.mp4 -o out.mkv -i " + input);
    EXPECT_THAT(beeps("out.mp4"), are_at(beeps(input))) << shifted;
    EXPECT_THAT(beeps("out.mkv"), are_at(beeps(input))) << shifted;
    expect_same_times("out.mp4", input);
  }
}

TEST_F(Sounds, EveryTrackIsKeptWithItsLanguageAndLength) {
  make_clip_with_sound(
      "-f lavfi -i sine=d=5 -map 0 -map 1 -map 2 -metadata:s:a:0 language=eng -metadata:s:a:1 "
      "language=fin in.mp4");
  run("-i in.mp4 -o out.mp4");
  EXPECT_EQ(probe_sound("out.mp4", "stream=duration:stream_tags=language"),
            "2.000000,eng,5.000000,fin");
}

TEST_F(Sounds, OfJoinedSegmentsDoNotDrift) {
  make_clip_with_sound("-c:v libx264 -c:a aac -ar 16000 part.ts", 1);
  succeed("for i in {1..8}; do cat part.ts; done >in.ts");
  run("-i in.ts -o out.mp4");
  // The last segment's frames and beeps are as far apart as the first's.
  const std::vector<double> frames = frame_times("out.mp4");
  const std::vector<double> heard = beeps("out.mp4");
  EXPECT_NEAR(heard.back() - (frames.at(175) - frames.at(0)), heard.at(1), 0.04);
}

TEST_F(Sounds, ThatChangeTheirFormatAreConverted) {
  make_clip_with_sound(
      "-c:v libx264 -c:a ac3 -ac 2 a.ts -c:v libx264 -c:a ac3 -ac 6 -output_ts_offset 2 b.ts");
  succeed("cat a.ts b.ts >in.ts");
  EXPECT_THAT(run("-i in.ts -o out.mp4 -o out.mkv"), Not(HasSubstr("warning")));
  EXPECT_EQ(probe_sound("out.mp4", "stream=codec_name,channels"), "aac,2");
  EXPECT_EQ(beeps("out.mp4").size(), 8);
  EXPECT_EQ(beeps("out.mkv").size(), 8);
}

TEST_F(Sounds, AreCutWithAnExcerpt) {
  make_clip_with_sound(
      "-g 50 in.mp4 -g 50 -output_ts_offset 60 -c:a pcm_alaw in.mkv -c:v libx264 in.ts", 16);
  for (const std::string input : {"in.mp4", "in.mkv", "in.ts"}) {
    run("--start 12 --duration 1.4 -o out.mp4 -o out.mkv -i " + input);
    std::vector<double> expected = beeps(input);
    std::erase_if(expected, [](double time) { return time < 12 || time > 13.4; });
    for (double& time : expected) time -= 12;
    EXPECT_THAT(beeps("out.mp4"), are_at(expected)) << input;
    EXPECT_THAT(beeps("out.mkv"), are_at(expected)) << input;
    EXPECT_NEAR(std::stod(probe("out.mp4", "format=duration")), 1.4, 0.001) << input;
    EXPECT_NEAR(std::stod(probe("out.mkv", "format=duration")), 1.4, 0.04) << input;
  }
}

TEST_F(Sounds, KeepTheirLengthWhereTheStampsAreWrong) {
  make_clip_with_sound("-c:a ac3 -b:a 192k -f dvd in.vob", 35);
  run("-i in.vob -o out.mkv");
  const auto count = [&](const std::string& file) {
    return succeed("ffmpeg -v error -i " + file + " -vn -c copy -f ac3 - | wc -c");
  };
  EXPECT_EQ(count("out.mkv"), count("in.vob"));

  make_clip_with_sound("-c:a g726 -ar 8000 in.avi");
  run("-i in.avi -o out.mp4");
  EXPECT_THAT(beeps("out.mp4"),
              testing::Pointwise(testing::DoubleNear(0.01), {0.2, 0.7, 1.2, 1.7}));
}

TEST_F(Sounds, ThatCannotBeDecodedInPartGetAWarning) {
  make_clip("-f lavfi -i anoisesrc=d=2:seed=1 -c:a flac in.mkv");
  std::string bytes = read("in.mkv");
  const std::size_t packet =
      std::stoul(succeed("ffprobe -v error -select_streams a -show_entries packet=pos -of csv=p=0 "
                         "in.mkv | sed -n 9p"));
  write("in.mkv", bytes.replace(packet + 4, 99, 99, '\0'));
  EXPECT_THAT(run("-i in.mkv -o out.mp4"), HasSubstr("some of its sound is missing at 0."));
}

TEST_F(Sounds, KeepAPauseWhenTheyAreConverted) {
  make_clip_with_sound("-c:a pcm_alaw -af 'asetpts=PTS+gte(T\\,1)*3/TB' in.mkv");
  run("-i in.mkv -o out.ts");
  ASSERT_GT(beeps("in.mkv").back(), 4);
  EXPECT_THAT(beeps("out.ts"), are_at(beeps("in.mkv")));
}

TEST_F(Sounds, OfAnotherProgrammeAreLeftThere) {
  make_clip_with_sound(
      "-f lavfi -i sine=d=2 -map 0 -map 1 -map 0 -map 2 -c:a:0 ac3 -c:a:1 mp2 "
      "-program st=0:st=1 -program st=2:st=3 in.ts");
  run("-i in.ts -o out.mkv");
  EXPECT_EQ(probe_sound("out.mkv", "stream=codec_name"), "ac3");
}

TEST_F(Sounds, OfAnUnknownKindInAnMpegStreamGetAWarning) {
  make_clip_with_sound("-c:v libx264 -c:a pcm_alaw -ar 8000 in.ts");
  EXPECT_THAT(run("-i in.ts -o out.mkv"), testing::ContainsRegex("warning: .*sound"));
  EXPECT_THAT(run("-i in.ts -o out.mkv --no-audio"), Not(HasSubstr("warning")));
}

TEST_F(Sounds, AreNeverDroppedSilently) {
  make_clip_with_sound("in.mp4 -c:a pcm_mulaw -ar 8000 camera.mkv");
  EXPECT_THAT(run("-i in.mp4 -o out.y4m"),
              HasSubstr("'in.mp4': its sound is not copied to 'out.y4m'"));
  EXPECT_THAT(run("-i 'gst://filesrc location=camera.mkv' -o out.mp4"),
              HasSubstr("its sound is not copied"));
  EXPECT_THAT(run("-i in.mp4 -o out.mp4 --set input.fps=50"), HasSubstr("its sound is not copied"));
  EXPECT_THAT(shell("edgepipe run mosaic -i in.mp4 -i camera.mkv -o both.mp4 "
                    "--set mosaic.width=128 --set mosaic.height=96")
                  .err,
              HasSubstr("'camera.mkv': its sound is not copied to 'both.mp4'"));

  make_clip("-c:v libx264 silent.ts");
  succeed(
      "ffmpeg -v error -i in.mp4 -c copy -output_ts_offset 2 -tables_version 1 -f mpegts - | cat "
      "silent.ts - >late.ts");
  run("-i late.ts -o out.mp4");
  EXPECT_NEAR(beeps("out.mp4").back(), 3.7, 0.1);
  // Only a file's start and end are searched for tracks.
  make_clip("-c:v libx264 -s 640x480 -qp 0 -preset ultrafast long.ts", 6);
  succeed("cat long.ts late.ts long.ts >middle.ts");
  EXPECT_THAT(run("-i middle.ts -o null://"), HasSubstr("its sound begins partway"));

  std::string bytes = read("camera.mkv");
  write("unknown.mkv", bytes.replace(bytes.find("A_MS/ACM"), 8, "A_SECRET"));
  EXPECT_THAT(run("-i unknown.mkv -o out.mp4"),
              HasSubstr("its track 1 of sound cannot be read, and is left out"));

  EXPECT_THAT(run("-i in.mp4 -o out.mp4 -o out.y4m --no-audio"), Not(HasSubstr("warning")));
  EXPECT_EQ(probe_sound("out.mp4", "stream=codec_name"), "");
}

}  // namespace
}  // namespace edgepipe::test
