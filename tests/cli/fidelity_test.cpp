// Files as people have them come back as FFmpeg shows them.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "media/containers/byte_file.hpp"
#include "tests/support/clips.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Sample {
  const char* file;
  int frames;
  const char* range;
  bool is_exact = true;  ///< 8 bits, progressive, and of one size.
  bool has_times = true;
};

class RealFiles : public Clips, public testing::WithParamInterface<Sample> {};

TEST_P(RealFiles, ComeBackWhole) {
  SKIP_WITHOUT_MEDIA();
  const Sample& sample = GetParam();
  const std::string original = media(sample.file);
  write("two.yaml", "stages: [{type: resize, width: 64, height: 48}]");
  const Finished finished = shell(fmt::format(
      "edgepipe run two.yaml --device cpu -i '{}' -o input=out.y4m -o out.mp4", original));
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.err, Not(HasSubstr("damaged")));
  EXPECT_EQ(probe("out.y4m", "stream=color_range,nb_read_frames"),
            fmt::format("{},{}", sample.range, sample.frames));
  EXPECT_EQ(count_frames("out.mp4"), sample.frames);
  if (sample.is_exact) {
    EXPECT_EQ(checksums("out.y4m"), checksums(original));
  }
  if (sample.has_times) expect_same_times("out.mp4", original);
  const std::string sound = probe_sound(original, "stream=codec_name");
  EXPECT_EQ(probe_sound("out.mp4", "stream=codec_name"), sound);
  if (sound.empty()) return;
  const auto delay = [&](const std::string& file) {
    return std::stod(probe_sound(file, "stream=start_time")) -
           std::stod(probe(file, "stream=start_time"));
  };
  EXPECT_NEAR(delay("out.mp4"), delay(original), 0.001);
}

INSTANTIATE_TEST_SUITE_P(
    , RealFiles,
    testing::Values(
        Sample{"formats/bbb_642x642_768kbps_30fps_vp9.webm", 90, "tv"},
        Sample{"formats/bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4", 120, "tv"},
        Sample{"formats/bear.h265", 30, "tv", true, false}, Sample{"formats/bt601.mp4", 30, "tv"},
        Sample{"formats/hlg10-color-test.mp4", 9, "tv", false},
        Sample{"formats/pixel7_videoOnly_cleaned.mp4", 36, "pc"},
        Sample{"formats/resolution_change_500frames-vp9.ivf", 500, "tv", false, false},
        Sample{"formats/sample.mp4", 30, "tv"},
        Sample{"formats/sample_android_slow_motion.mp4", 7, "pc"},
        Sample{"formats/sample_h264.ts", 30, "tv"},
        Sample{"formats/silent-black-25s.mp4", 750, "tv"},
        Sample{"formats/test-25fps-interlaced.h264", 250, "tv", false, false},
        Sample{"odd/dated.mp4", 40, "tv"}, Sample{"odd/fragmented.mp4", 40, "tv"},
        Sample{"odd/nvr-h265.dav", 40, "tv"}, Sample{"odd/nvr-program-stream.mp4", 40, "tv"},
        Sample{"odd/open-gop-cut.mkv", 30, "tv"}, Sample{"odd/sample_empty_track.mp4", 30, "tv"},
        Sample{"scenes/asl-walk.mkv", 89, "pc"}, Sample{"scenes/bottle-detection.mp4", 1189, "tv"},
        Sample{"scenes/car-detection.mp4", 377, "tv"}),
    [](const testing::TestParamInfo<Sample>& info) {
      std::string name = std::filesystem::path(info.param.file).stem();
      std::ranges::replace(name, '-', '_');
      return name;
    });

class Fidelity : public Clips {
 protected:
  /// Dark on white, so that each of its eight orientations differs.
  static cv::Mat letter() {
    cv::Mat picture(48, 64, CV_8U, cv::Scalar(255));
    cv::putText(picture, "F", {4, 36}, cv::FONT_HERSHEY_SIMPLEX, 1.3, 0, 4);
    return picture;
  }

  static std::string big_endian(std::uint32_t value) { return edgepipe::big_endian(value, 4); }

  /// FFmpeg 5 writes no mirror.
  void set_matrix(const std::string& file, int a, int b, int c, int d) const {
    std::string bytes = read(file);
    const auto entry = [](int value) { return big_endian(value * 0x10000); };
    write(file, bytes.replace(bytes.rfind("tkhd") + 44, 20,
                              entry(a) + entry(b) + entry(0) + entry(c) + entry(d)));
  }

  double psnr(const std::string& file, const std::string& reference,
              const std::string& filter = "null") const {
    return std::stod(
        succeed(fmt::format("ffmpeg -i '{}' -i '{}' -lavfi "
                            "'[0]settb=1,setpts=N,{}[a];[1]settb=1,setpts=N[b];[a][b]psnr' -f null "
                            "- 2>&1 | sed -n 's/.*average:\\([^ ]*\\).*/\\1/p'",
                            file, reference, filter)));
  }
};

TEST_F(Fidelity, EachRotationAndMirrorTagIsAppliedOnceAndCleared) {
  encode({letter()}, "-pix_fmt yuv420p -vf setsar=4/3 in.mp4");
  std::set<std::vector<std::string>> seen;
  for (int bits = 0; bits < 8; ++bits) {
    const int first = 1 - 2 * (bits % 2);
    const int second = 1 - (bits & 2);
    bits < 4 ? set_matrix("in.mp4", first, 0, 0, second)
             : set_matrix("in.mp4", 0, first, second, 0);
    run("-i in.mp4 -o out.y4m -o out.mp4");
    EXPECT_EQ(checksums("out.y4m"), checksums("in.mp4")) << bits;
    EXPECT_EQ(probe("out.mp4", "stream=width,sample_aspect_ratio:stream_side_data=rotation"),
              bits < 4 ? "64,4:3" : "48,3:4");
    seen.insert(checksums("out.y4m"));
  }
  EXPECT_EQ(seen.size(), 8);
  run("-i in.mp4 -o out.y4m --set input.auto_rotate=false");
  EXPECT_EQ(probe("out.y4m", "stream=width"), "64");
}

TEST_F(Fidelity, MatroskasRollIsApplied) {
  encode({letter()},
         "-pix_fmt yuv420p -write_crc32 0 -colorspace bt709 -color_trc bt709 -color_primaries "
         "bt709 in.mkv");
  // A projection with a roll of 90 degrees takes the place of the colour element, padded to its
  // size.
  std::string bytes = read("in.mkv");
  const std::size_t color = bytes.find("\x55\xb0");
  const std::size_t room = 3 + (bytes.at(color + 2) & 0x7f);
  std::string projection = "\x76\x70\x87\x76\x75\x84" + big_endian(0x42b40000) + "\xec";
  ASSERT_GT(room, projection.size());
  projection += static_cast<char>(0x80 + room - projection.size() - 1);
  projection.resize(room);
  write("turned.mkv", bytes.replace(color, room, projection));
  run("-i turned.mkv -o out.y4m");
  EXPECT_EQ(checksums("out.y4m"), checksums("in.mkv", "-vf transpose=cclock"));
}

TEST_F(Fidelity, MatroskasCropIsApplied) {
  SKIP_WITHOUT_MEDIA();
  const std::string file = media("odd/cropped.mkv");
  run("-o out.y4m --report report.json -i " + file);
  EXPECT_EQ(probe("out.y4m", "stream=width,height,sample_aspect_ratio"), "120,80,1:1");
  EXPECT_EQ(checksums("out.y4m"), checksums(file, "-vf crop=120:80"));
  EXPECT_EQ(read_json("report.json")["cpu_copied_bytes"], 0);
}

TEST_F(Fidelity, ACleanApertureIsAppliedBeforeTheRotation) {
  make_clip("-vf setsar=1 -movflags write_colr -colorspace bt709 whole.mov", 0.2);
  std::string bytes = read("whole.mov");
  std::string clap = big_endian(40) + "clap";
  for (const int field : {40, 1, 30, 1, -8, 2, 3, 1}) clap += big_endian(field);
  const std::size_t place = bytes.rfind("avcC") - 4;
  for (const char* parent : {"moov", "trak", "mdia", "minf", "stbl", "stsd", "avc1"}) {
    const std::size_t at = bytes.rfind(parent, place) - 4;
    bytes.replace(at, 4, big_endian(number_of(bytes.substr(at, 4)) + clap.size()));
  }
  write("in.mov", bytes.insert(place, clap));
  set_matrix("in.mov", 0, 1, -1, 0);
  run("-i in.mov -o out.y4m");
  EXPECT_EQ(checksums("out.y4m"), checksums("whole.mov", "-vf crop=40:30:8:12,transpose=clock"));
}

TEST_F(Fidelity, TheContainersPixelAspectOverrulesTheCodecs) {
  make_clip("-vf setsar=2 wide.mp4", 0.2);
  succeed("ffmpeg -v error -i wide.mp4 -c copy -aspect 4:3 in.mp4");
  run("-i in.mp4 -o out.y4m");
  EXPECT_EQ(probe("out.y4m", "stream=sample_aspect_ratio"), "1:1");
}

TEST_F(Fidelity, TheDateIsKeptAndThePlaceOnlyOnRequest) {
  make_clip(
      "-metadata creation_time=2026-06-01T14:05:00Z -metadata location=+60.1700+024.9400/ in.mp4",
      3);
  const auto tag = [&](const std::string& file, const std::string& name) {
    return probe(file, "format_tags=" + name);
  };
  EXPECT_THAT(run("-i in.mp4 -o out.mp4 -o out.mkv"), HasSubstr("'keep_location: true' keeps it"));
  EXPECT_THAT(run("-i in.mp4 -o kept.mp4 -o kept.mkv --start 2 --set input.keep_location=true"),
              Not(HasSubstr("warning")));
  for (const std::string extension : {".mp4", ".mkv"}) {
    EXPECT_EQ(tag("out" + extension, "creation_time"), "2026-06-01T14:05:00.000000Z");
    EXPECT_EQ(tag("out" + extension, "location"), "");
    EXPECT_EQ(tag("kept" + extension, "creation_time"), "2026-06-01T14:05:02.000000Z");
    EXPECT_EQ(tag("kept" + extension, "location"), "+60.1700+024.9400/");
  }
  EXPECT_THAT(run("-i in.mp4 -o out.mp4 --set input.keep_location=false"),
              Not(HasSubstr("warning")));
}

TEST_F(Fidelity, AGifKeepsItsColoursAndTimes) {
  make_clip("-vf \"select='lt(mod(n,8),3)'\" -vsync vfr in.gif", 1);
  run("-i in.gif -o %d.png -o out.mkv");
  EXPECT_EQ(checksums("%d.png", "-pix_fmt rgba"), checksums("in.gif", "-pix_fmt rgba"));
  expect_same_times("out.mkv", "in.gif");
}

TEST_F(Fidelity, AnEditListOfSeveralPartsIsFollowed) {
  make_clip("-g 10 whole.mp4");
  std::string bytes = read("whole.mp4");
  // Half a second each from frames 7, 33 and 12 on. The track's ticks are 512 a frame, from 1024.
  std::string edits = big_endian(3);
  for (const int frame : {7, 33, 12})
    edits += big_endian(480) + big_endian(1024 + 512 * frame) + big_endian(0x10000);
  for (const char* parent : {"moov", "trak", "edts", "elst"}) {
    const std::size_t at = bytes.rfind(parent) - 4;
    bytes.replace(at, 4, big_endian(number_of(bytes.substr(at, 4)) + 24));
  }
  write("in.mp4", bytes.replace(bytes.rfind("elst") + 8, 16, edits));
  run("-i in.mp4 -o out.y4m -o out.mkv");
  const std::vector<std::string> all = checksums("whole.mp4");
  std::vector<std::string> expected;
  for (const int frame : {7, 33, 12})
    expected.insert(expected.end(), all.begin() + frame, all.begin() + frame + 12);
  EXPECT_EQ(checksums("out.y4m"), expected);
  EXPECT_NEAR(frame_times("out.mkv").back(), frame_times("in.mp4").back(), 0.001);
}

TEST_F(Fidelity, PrivacyIsDrawnOnTheUprightPictureAndNothingLeaksThroughTheDeinterlacer) {
  const auto result = [&](int hidden_level) {
    cv::Mat picture(48, 64, CV_8U, cv::Scalar(200));
    picture({0, 24, 32, 24}) = hidden_level;  // The top left, once it is turned clockwise.
    encode({picture, picture}, "-y -vf setfield=tff -flags +ildct -pix_fmt yuvj420p -qp 0 in.mp4");
    set_matrix("in.mp4", 0, 1, -1, 0);
    run("-i in.mp4 -o out.y4m --set 'input.privacy=[[[0,0],[0.5,0],[0.5,0.5],[0,0.5]]]'");
    return decode("out.y4m", "-vf extractplanes=y", {48, 64}).at(0);
  };
  const cv::Mat shown = result(255);
  EXPECT_EQ(cv::countNonZero(shown({0, 0, 24, 32})), 0);
  EXPECT_EQ(shown.at<std::uint8_t>(60, 44), 200);
  EXPECT_EQ(max_difference(shown, result(90)), 0);
}

TEST_F(Fidelity, EachFrameKeepsItsTime) {
  const std::string gaps = "-vf \"select='lt(mod(n,8),3)'\" -vsync vfr ";
  make_clip(gaps + "gaps.mp4 " + gaps +
            "gaps.mkv -output_ts_offset 100 late.mp4 -c:v mpeg4 -bf 2 counted.avi");
  make_clip("-r 30000/1001 ntsc.mp4");
  for (const std::string file : {"gaps.mp4", "gaps.mkv", "late.mp4", "ntsc.mp4"}) {
    run("-o out.mp4 -o out.mkv -i " + file);
    expect_same_times("out.mp4", file);
    expect_same_times("out.mkv", file);
    EXPECT_EQ(frame_times("out.mp4").at(0), 0);
  }
  EXPECT_EQ(probe("out.mp4", "stream=r_frame_rate,avg_frame_rate"), "30000/1001,30000/1001");
  run("-i counted.avi -o out.mp4");
  expect_same_times("out.mp4", "late.mp4");
}

TEST_F(Fidelity, ATransportStreamKeepsItsPauses) {
  make_clip("-c:v libx264 -r 1 slow.ts", 8);
  make_clip_with_sound(
      "-c:v libx264 -c:a aac -vsync vfr -vf 'setpts=PTS+gte(T\\,1)*5/TB' -af "
      "'asetpts=PTS+gte(T\\,1)*5/TB' -pes_payload_size 0 pause.ts");
  for (const std::string file : {"slow.ts", "pause.ts"}) {
    run("-o out.mp4 -i " + file);
    expect_same_times("out.mp4", file);
  }
  ASSERT_GT(frame_times("out.mp4").back(), 6);
  EXPECT_THAT(beeps("out.mp4"), testing::Pointwise(testing::DoubleNear(0.005), beeps("pause.ts")));
}

TEST_F(Fidelity, ACamerasRateDoesNotRetimeAFile) {
  make_clip("in.mp4");
  write("camera.yaml", "sources: {cam: {uri: 'csi://0', fps: 60}}\nstages: []");
  succeed("edgepipe run camera.yaml -i in.mp4 -o out.mp4");
  expect_same_times("out.mp4", "in.mp4");
}

TEST_F(Fidelity, ASecondTrackOfVideoGetsAWarning) {
  make_clip("-map 0 -map 0 in.mp4");
  const std::string said = run("-i in.mp4 -o out.y4m");
  EXPECT_THAT(said, HasSubstr("only its first track of video is taken"));
  EXPECT_THAT(said, Not(HasSubstr("damaged")));
}

TEST_F(Fidelity, TimesThatAreMissingOrAllAlikeAreMadeUp) {
  make_clip("steady.mp4 raw.h264 -c:v libvpx steady.ivf");
  run("-i raw.h264 -o out.mp4");
  expect_same_times("out.mp4", "steady.mp4");
  run("-i raw.h264 -o out.mp4 --set input.fps=12.5");
  EXPECT_EQ(probe("out.mp4", "stream=r_frame_rate,duration"), "25/2,4.000000");

  std::string bytes = read("steady.ivf");
  for (std::size_t frame = 32; frame < bytes.size();) {
    bytes.replace(frame + 4, 8, 8, '\0');
    frame += 12 + static_cast<std::uint8_t>(bytes[frame]) +
             256 * static_cast<std::uint8_t>(bytes[frame + 1]);
  }
  write("alike.ivf", bytes);
  run("-i alike.ivf -o out.mp4");
  EXPECT_EQ(probe("out.mp4", "stream=r_frame_rate,nb_read_frames"), "30/1,50");
}

TEST_F(Fidelity, EachKindOfFileGivesFfmpegsFrames) {
  make_clip("-c:v libx265 -x265-params log-level=0 -tag:v hvc1 hevc.mov -g 50 whole.mp4", 1);
  make_clip("-g 24 -sc_threshold 0 last-is-key.mp4", 1);
  succeed("ffmpeg -v error -ss 0.3 -i whole.mp4 -c copy trimmed.mp4");
  for (const std::string file : {"hevc.mov", "last-is-key.mp4", "trimmed.mp4"}) {
    EXPECT_THAT(run("-o out.y4m -i " + file), Not(HasSubstr("warning")));
    EXPECT_EQ(checksums("out.y4m"), checksums(file)) << file;
  }
}

// JPEG's standard does not fix the pixels, and FFmpeg rounds a few differently on arm64.
TEST_F(Fidelity, MotionJpegGivesTheFramesOfFfmpegOnTheSameProcessor) {
  make_clip("-c:v mjpeg -pix_fmt yuvj420p in.avi", 1);
  succeed(R"sh("$(command -v ffmpeg-arm64 || echo ffmpeg)" -v error -i in.avi expected.y4m)sh");
  EXPECT_THAT(run("-i in.avi -o out.y4m"), Not(HasSubstr("warning")));
  EXPECT_THAT(checksums("out.y4m"), testing::SizeIs(25));
  EXPECT_EQ(checksums("out.y4m"), checksums("expected.y4m"));
}

TEST_F(Fidelity, MotionJpegIsReadFromEachContainer) {
  make_clip("-c:v mjpeg -pix_fmt yuvj420p in.avi", 1);
  succeed("ffmpeg -v error -i in.avi -c copy in.mkv -c copy in.mov");
  run("-i in.avi -o expected.y4m");
  EXPECT_EQ(count_frames("expected.y4m"), 25);
  for (const std::string file : {"in.mkv", "in.mov"}) {
    EXPECT_THAT(run("-o out.y4m -i " + file), Not(HasSubstr("warning")));
    EXPECT_EQ(checksums("out.y4m"), checksums("expected.y4m")) << file;
  }
}

TEST_F(Fidelity, AJpegOfAnyWidthComesAsItIsStored) {
  const auto luma = [&](const std::string& file, cv::Size size) {
    return decode(file, "-vf extractplanes=y", size).at(0);
  };
  for (const cv::Size size : {cv::Size(64, 48), cv::Size(70, 50)}) {
    const std::string named = fmt::format("{}x{}", size.width, size.height);
    succeed("ffmpeg -v error -y -f lavfi -i testsrc2=d=0.04:s=" + named +
            " -pix_fmt yuvj420p in.jpg");
    EXPECT_THAT(run("-i in.jpg -o out.y4m"), HasSubstr(named + " i420 bt601 full"));
    EXPECT_LE(max_difference(luma("out.y4m", size), luma("in.jpg", size)), 1) << named;
  }
  encode({letter()}, "gray.png");
  run("-i gray.png -o gray.jpg");
  EXPECT_THAT(run("-i gray.jpg -o out.png"), HasSubstr("64x48 gray"));
  EXPECT_LE(max_difference(luma("out.png", {64, 48}), luma("gray.jpg", {64, 48})), 1);
}

TEST_F(Fidelity, DeeperAndFullerColourIsAccepted) {
  succeed(
      "ffmpeg -v error -f lavfi -i gradients=s=128x96:d=0.2:c0=red:c1=blue:seed=1 -pix_fmt yuv444p "
      "in.y4m");
  for (const std::string made : {"yuv422p -qp 1 in.mp4", "yuv422p10le -qp 1 in.mp4",
                                 "yuv420p10le -qp 1 in.mp4", "yuvj422p -q 1 -c:v mjpeg in.avi"}) {
    succeed("ffmpeg -v error -y -i in.y4m -pix_fmt " + made);
    const std::string file = made.substr(made.rfind(' ') + 1);
    const std::string said = run("-o out.y4m -i " + file);
    EXPECT_EQ(said.find("10-bit samples are cut to 8") != std::string::npos,
              made.find("10le") != std::string::npos);
    EXPECT_GT(psnr(file, "out.y4m", file == "in.avi" ? "format=yuvj420p" : "format=yuv420p"), 45)
        << made;
  }
}

TEST_F(Fidelity, InterlacedVideoComesAsNearItsFirstFieldsAsWithYadif) {
  succeed(
      "ffmpeg -v error -f lavfi -i testsrc2=s=320x240:r=50:d=1 -vf gblur=sigma=0.7 both.y4m && "
      "ffmpeg -v error -i both.y4m -vf framestep=2 truth.y4m");
  for (const std::string made : {"tff:lowpass=off in.y4m", "bff:lowpass=off in.y4m",
                                 "tff:lowpass=off -flags +ildct+ilme -qp 4 in.mp4",
                                 "bff:lowpass=off -flags +ildct+ilme -top 0 -q 1 in.ts"}) {
    succeed("ffmpeg -v error -y -i both.y4m -vf interlace=" + made);
    const std::string file = made.substr(made.rfind(' ') + 1);
    run("-o out.y4m -i " + file);
    EXPECT_EQ(probe("out.y4m", "stream=field_order,r_frame_rate,nb_read_frames"),
              "progressive,25/1,25");
    const double ours = psnr("out.y4m", "truth.y4m");
    EXPECT_GT(ours, psnr(file, "truth.y4m") + 6) << made;
    EXPECT_GT(ours, psnr(file, "truth.y4m", "yadif") - 1) << made;
  }
  run("-i in.mp4 -o out.y4m --set input.deinterlace=false");
  EXPECT_EQ(checksums("out.y4m"), checksums("in.mp4"));
}

TEST_F(Fidelity, WhatStandsStillKeepsBothFields) {
  const cv::Mat still = noise({64, 47});
  encode({still, still}, "-strict -1 in.y4m");
  write("stage.yaml", "stages: [{type: deinterlace, first_field: bottom}]");
  succeed("edgepipe run stage.yaml -i in.y4m -o out.y4m");
  EXPECT_EQ(max_difference(decode("out.y4m", "-vf extractplanes=y", {64, 47}).at(1), still), 0);
}

TEST_F(Fidelity, AChangeOfSizeIsScaledToTheFirst) {
  const std::string smooth =
      "ffmpeg -v error -f lavfi -i gradients=s=1280x720:d=0.2:c0=red:c1=blue:seed=1:speed=0.00001 "
      "-pix_fmt yuv420p -qp 1 ";
  succeed(smooth + "-s 160x90 a.h264 && " + smooth + "b.h264 && cat a.h264 b.h264 a.h264 >in.h264");
  run("-i in.h264 -o out.y4m -o out.mp4 -o %d.png");
  EXPECT_EQ(probe("out.mp4", "stream=width,height,nb_read_frames"), "160,90,15");
  EXPECT_EQ(probe("8.png", "stream=width,height"), "160,90");
  const auto frames = decode("out.y4m", "", {160, 135});
  EXPECT_GT(cv::PSNR(frames.at(0), frames.at(5)), 40);
}

TEST_F(Fidelity, Vp9FramesAreNotOverwrittenWhileTheyAreRead) {
  SKIP_WITHOUT_MEDIA();
  const std::string clip = media("formats/resolution_change_500frames-vp9.ivf");
  run("-o out.y4m --duration 10 -i '" + clip + "'");
  const std::vector<std::string> ours = checksums("out.y4m");
  const std::vector<std::string> theirs = checksums(clip, "-frames:v 300");
  ASSERT_EQ(ours.size(), 300);
  ASSERT_EQ(theirs.size(), 300);
  // From this frame on it has the first size again.
  EXPECT_TRUE(std::equal(ours.begin() + 158, ours.end(), theirs.begin() + 158));
}

TEST_F(Fidelity, AnOddSizeIsKeptOrElsePadded) {
  succeed("ffmpeg -v error -f lavfi -i testsrc=s=65x49:d=0.2 -pix_fmt yuv420p in.y4m");
  EXPECT_THAT(run("-i in.y4m -o %d.png -o out.y4m"), Not(HasSubstr("warning")));
  for (const std::string codec : {"h264", "h265"}) {
    EXPECT_THAT(run("-i in.y4m -o out.mp4 --set output.quality=100 --set output.codec=" + codec),
                HasSubstr("'out.mp4' is padded from 65x49 to 66x50"));
    EXPECT_GT(psnr("out.mp4", "in.y4m", "crop=65:49:0:0:exact=1"), 40) << codec;
  }
}

}  // namespace
}  // namespace edgepipe::test
