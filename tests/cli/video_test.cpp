// Files through the whole program, made and read back by FFmpeg.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/support/image.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;

/// Leaves the luma as it is stored, whatever its range.
constexpr const char* kLuma = "-vf extractplanes=y";

class Video : public Workspace {
 protected:
  void run(const std::string& stages, const std::string& arguments) const {
    write("pipeline.yaml", "stages: [" + stages + "]");
    succeed("edgepipe run pipeline.yaml --overwrite " + arguments);
  }

  cv::Mat first_frame(const std::string& file, const std::string& options, cv::Size size,
                      int channels = 1) const {
    return decode(file, options + " -frames:v 1", size, channels).at(0);
  }

  static cv::Mat color_bars() {
    const cv::Mat bars = (cv::Mat_<cv::Vec3b>(1, 4) << cv::Vec3b(200, 30, 30),
                          cv::Vec3b(30, 200, 30), cv::Vec3b(30, 30, 200), cv::Vec3b(200, 200, 30));
    cv::Mat picture;
    cv::resize(bars, picture, {128, 32}, 0, 0, cv::INTER_NEAREST);
    return picture;
  }

  /// How far the middle of each bar is from its colour, as FFmpeg shows the file.
  double bar_error(const std::string& file) const {
    const cv::Mat shown =
        first_frame(file, "-sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24", {128, 32}, 3);
    double error = 0;
    for (int x = 12; x < 128; x += 32) {
      const cv::Rect middle(x, 8, 8, 8);
      error = std::max(
          error, cv::norm(cv::mean(shown(middle)) - cv::mean(color_bars()(middle)), cv::NORM_INF));
    }
    return error;
  }
};

TEST_F(Video, EdgesOfARealClipEqualOpenCvs) {
  SKIP_WITHOUT_MEDIA();
  const std::string clip = media("scenes/car-detection.mp4");
  succeed(fmt::format("edgepipe run '{}' -i '{}' -o out.mp4 -o out.y4m --report report.json",
                      (source_dir() / "pipelines/edges.yaml").string(), clip));
  EXPECT_EQ(probe("out.mp4", "stream=codec_name,width,height,r_frame_rate,nb_read_frames"),
            "h264,768,432,25/2,377");
  EXPECT_EQ(read_json("report.json")["cpu_copied_bytes"], 0);

  const std::string some_frames = "-vf 'select=not(mod(n\\,47)),extractplanes=y'";
  const auto original = decode(clip, some_frames, {768, 432});
  const auto exact = decode("out.y4m", some_frames, {768, 432});
  const auto compressed = decode("out.mp4", some_frames, {768, 432});
  ASSERT_EQ(original.size(), 9);
  for (std::size_t i = 0; i < original.size(); ++i) {
    cv::Mat gray;
    cv::Mat gx;
    cv::Mat gy;
    original[i].convertTo(gray, CV_8U, 255.0 / 219, -16 * 255.0 / 219);
    cv::GaussianBlur(gray, gray, {5, 5}, 0);
    cv::Sobel(gray, gx, CV_16S, 1, 0);
    cv::Sobel(gray, gy, CV_16S, 0, 1);
    cv::Mat(cv::abs(gx) + cv::abs(gy)).convertTo(gray, CV_8U, 2);
    EXPECT_EQ(max_difference(exact.at(i), gray), 0);
    EXPECT_GT(cv::PSNR(compressed.at(i), gray), 33);
  }
}

TEST_F(Video, HdrGetsAWarning) {
  SKIP_WITHOUT_MEDIA();
  const Finished finished =
      shell("edgepipe run downscale -o null:// -i '" + media("formats/hlg10-color-test.mp4") + "'");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("it is HDR, and is tone-mapped to BT.709"));
}

TEST_F(Video, EachPlanesRealStrideIsUsed) {
  for (const cv::Size size : {cv::Size(642, 48), cv::Size(848, 48), cv::Size(7, 5)}) {
    for (const auto& [channels, pixels] : {std::pair{1, "gray"}, {3, "rgb24"}, {4, "rgba"}}) {
      cv::Mat picture = noise({size.width, size.height, channels}) / 16;
      picture.col(size.width - 2).setTo(cv::Scalar::all(255));
      encode({picture}, "-y in.png");
      run("{type: gaussian, size: 3}", "-i in.png -o input=same.png -o blurred.png");
      EXPECT_EQ(probe("blurred.png", "stream=pix_fmt"), pixels);
      EXPECT_EQ(max_difference(first_frame("same.png", "", size, channels), picture), 0)
          << size << pixels;
      cv::GaussianBlur(picture, picture, {3, 3}, 0);
      EXPECT_EQ(max_difference(first_frame("blurred.png", "", size, channels), picture), 0)
          << size << pixels;
    }
  }
}

TEST_F(Video, DisplaySizeIsUsedRatherThanCodedSize) {
  cv::Mat picture(1080, 1920, CV_8UC3, cv::Scalar::all(128));
  picture.rowRange(0, 2).setTo(cv::Scalar(255, 0, 0));
  picture.rowRange(1078, 1080).setTo(cv::Scalar(0, 0, 255));
  encode({picture, picture}, "-pix_fmt yuv420p -qp 1 in.mp4");
  run("{type: convert}", "-i in.mp4 -o out.y4m");
  EXPECT_EQ(probe("out.y4m", "stream=width,height"), "1920,1080");
  EXPECT_EQ(max_difference(first_frame("out.y4m", "", {1920, 1620}),
                           first_frame("in.mp4", "", {1920, 1620})),
            0);
}

TEST_F(Video, TheMatrixFollowsTheTagAndTagsTheOutput) {
  for (const std::string matrix : {"bt709", "smpte170m"}) {
    encode({color_bars()},
           fmt::format(
               "-y -vf scale=out_color_matrix={0} -colorspace {0} -pix_fmt yuv420p -qp 1 in.mp4",
               matrix));
    run("{type: gaussian}", "-i in.mp4 -o out.png -o out.jpg -o out.mp4 -o out.mkv");
    EXPECT_EQ(probe("out.mp4", "stream=color_space"), matrix);
    EXPECT_EQ(probe("out.mkv", "stream=color_space"), matrix);
    for (const char* file : {"out.png", "out.jpg", "out.mp4"})
      EXPECT_LE(bar_error(file), 4) << matrix << file;
  }
}

TEST_F(Video, FullChromaVideoKeepsItsMatrixAndRange) {
  encode({color_bars()},
         "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv444p -qp 1 in.mp4");
  run("", "-i in.mp4 -o out.mp4");
  EXPECT_EQ(probe("out.mp4", "stream=color_range,color_space"), "tv,bt709");
  EXPECT_LE(bar_error("out.mp4"), 4);
}

TEST_F(Video, AChangeOfRangeIsConvertedToTheFirst) {
  const std::string tags =
      "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -qp 1 -vf "
      "scale=out_color_matrix=bt709";
  encode(std::vector(20, color_bars()), tags + " -pix_fmt yuv420p a.h264");
  encode(std::vector(20, color_bars()), tags + ":out_range=pc -pix_fmt yuvj420p b.h264");
  succeed("cat a.h264 b.h264 >in.h264");
  run("", "-i in.h264 -o out.y4m");
  const auto frames = decode("out.y4m", kLuma, {128, 32});
  ASSERT_EQ(frames.size(), 40);
  EXPECT_LE(max_difference(frames.front(), frames.back()), 2);
}

TEST_F(Video, AWrongMatrixTagCanBeOverridden) {
  encode({color_bars()},
         "-vf scale=out_color_matrix=bt709 -colorspace smpte170m -pix_fmt yuv420p -qp 1 in.mp4");
  run("", "-i in.mp4 -o out.png");
  EXPECT_GT(bar_error("out.png"), 10);
  run("", "-i in.mp4 -o out.png --set input.matrix=bt709");
  EXPECT_LE(bar_error("out.png"), 3);
}

TEST_F(Video, AnEmptyGraphKeepsLevelsAndRange) {
  cv::Mat ramp;
  cv::resize(cv::Mat_<std::uint8_t>({1, 4}, {0, 16, 235, 255}), ramp, {64, 16}, 0, 0,
             cv::INTER_NEAREST);
  const std::string frame =
      "FRAME\n" + std::string(ramp.ptr<char>(), 1024) + std::string(512, '\x80');
  for (const auto& [range, tag] : {std::pair{"LIMITED", "tv"}, {"FULL", "pc"}}) {
    write("ramp.y4m",
          fmt::format("YUV4MPEG2 W64 H16 F25:1 C420jpeg XCOLORRANGE={}\n{}", range, frame));
    succeed(fmt::format(
        "ffmpeg -v error -y -i ramp.y4m -color_range {} -colorspace bt709 -qp 1 ramp.mp4", tag));
    for (const std::string input : {"ramp.y4m", "ramp.mp4"}) {
      SCOPED_TRACE(input + " " + range);
      run("", "-i " + input + " -o out.y4m -o out.mp4 -o out.png");
      EXPECT_EQ(probe("out.y4m", "stream=color_range"), tag);
      EXPECT_EQ(probe("out.mp4", "stream=color_range"), tag);
      EXPECT_EQ(max_difference(first_frame("out.y4m", kLuma, {64, 16}), ramp), 0);
      EXPECT_LE(max_difference(first_frame("out.mp4", kLuma, {64, 16}), ramp), 2);
      const cv::Mat shown = first_frame("out.png", "-vf extractplanes=g", {64, 16});
      EXPECT_EQ(shown.at<std::uint8_t>(0, 20), range == std::string("FULL") ? 16 : 0);
      EXPECT_EQ(shown.at<std::uint8_t>(0, 40), range == std::string("FULL") ? 235 : 255);
    }
  }
}

TEST_F(Video, AFileLosesNoFrameToASlowStage) {
  std::vector<cv::Mat> numbered;
  numbered.reserve(100);
  for (int i = 0; i < 100; ++i) numbered.emplace_back(48, 64, CV_8U, cv::Scalar(i));
  encode(numbered, "-strict -1 in.y4m");
  run("{type: resize, width: 640}, {type: gaussian, size: 31}, {type: resize, width: 2, height: "
      "2}",
      "-i in.y4m -o out.y4m --report report.json");
  const auto frames = decode("out.y4m", kLuma, {2, 2});
  ASSERT_EQ(frames.size(), 100);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(frames[i].at<std::uint8_t>(0), i);
  EXPECT_EQ(read_json("report.json")["frames_dropped"], 0);
}

TEST_F(Video, RealTimeReplayTakesTheFilesOwnTime) {
  succeed("ffmpeg -v error -f lavfi -i testsrc2=s=64x48:r=10:d=1 -pix_fmt yuv420p in.mp4");
  const auto started = std::chrono::steady_clock::now();
  run("", "-i in.mp4 -o null:// --set input.realtime=true --report report.json");
  EXPECT_GE(std::chrono::steady_clock::now() - started, std::chrono::milliseconds(900));
  EXPECT_EQ(read_json("report.json")["frames_in"], 10);
}

// A wait for what is left out would be killed as a hang.
TEST_F(Video, RealTimeReplayBeginsWithTheFirstFrameThatIsWanted) {
  succeed(
      "ffmpeg -v error -f lavfi -i testsrc2=s=64x48:r=10:d=0.2 -output_ts_offset 3600 late.mp4 && "
      "ffmpeg -v error -f lavfi -i testsrc2=s=64x48:r=1/30:d=3000 -pix_fmt yuv420p slow.y4m");
  run("", "-i late.mp4 -o null:// --set input.realtime=true --report late.json");
  EXPECT_EQ(read_json("late.json")["frames_in"], 2);
  run("", "-i slow.y4m -o null:// --set input.realtime=true --start 2970 --report slow.json");
  EXPECT_EQ(read_json("slow.json")["frames_out"], 1);
}

TEST_F(Video, ALetterboxHasSquarePixels) {
  succeed(
      "ffmpeg -v error -f lavfi -i color=white:s=64x64:d=0.04 -vf setsar=2 -pix_fmt yuv420p "
      "wide.y4m");
  run("{type: resize, width: 32, height: 32, fit: letterbox}", "-i wide.y4m -o boxed.y4m");
  EXPECT_EQ(probe("boxed.y4m", "stream=sample_aspect_ratio"), "1:1");
  const cv::Mat boxed = decode("boxed.y4m", "-pix_fmt gray", {32, 32}).at(0);
  EXPECT_EQ(cv::boundingRect(boxed > 128), cv::Rect(0, 8, 32, 16));
}

TEST_F(Video, TheDecoderIsDrainedAndEachFrameKeepsItsTime) {
  std::vector<cv::Mat> numbered;
  numbered.reserve(10);
  for (int i = 0; i < 10; ++i) numbered.emplace_back(48, 64, CV_8U, cv::Scalar(20 * i));
  encode(numbered, "-pix_fmt yuvj420p -qp 1 -x264-params bframes=3:b-adapt=0:scenecut=0 in.mp4");
  ASSERT_THAT(probe("in.mp4", "frame=pict_type"), HasSubstr("B"));
  run("{type: histogram}", "-i in.mp4 -o out.jsonl -o out.mp4");
  const auto records = read_json_lines("out.jsonl");
  ASSERT_EQ(records.size(), 10);
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(records[i]["frame"], i);
    EXPECT_EQ(records[i]["stage"], "histogram");
    EXPECT_NEAR(records[i]["time"].get<double>(), i / 25.0, 1e-6);
    EXPECT_NEAR(records[i]["mean"].get<double>(), 20 * i, 1);
  }
  EXPECT_EQ(probe("out.mp4", "frame=pts_time"), probe("in.mp4", "frame=pts_time"));
}

TEST_F(Video, Y4mOfAnOddSizeIsReadAndWritten) {
  succeed(
      "ffmpeg -v error -f lavfi -i testsrc=s=37x21:r=30000/1001:d=0.2 -vf setsar=4/3 -pix_fmt "
      "yuv420p in.y4m");
  run("{type: convert}", "-i in.y4m -o out.y4m");
  const std::string entries = "stream=width,height,sample_aspect_ratio,r_frame_rate,nb_read_frames";
  EXPECT_EQ(probe("out.y4m", entries), "37,21,4:3,30000/1001,6");
  EXPECT_EQ(read("out.y4m").substr(read("out.y4m").find('\n')),
            read("in.y4m").substr(read("in.y4m").find('\n')));
}

TEST_F(Video, TheTestPatternMovesInEveryFormat) {
  for (const std::string format : {"gray", "nv12", "rgba", "i420", "yuyv", "uyvy", "rgb"}) {
    run("",
        "-i test:// -o out.y4m --set input.frames=2 --set input.width=70 --set input.height=31 "
        "--set input.format=" +
            format);
    const auto frames = decode("out.y4m", kLuma, {70, 31});
    ASSERT_EQ(frames.size(), 2) << format;
    EXPECT_GT(max_difference(frames[0].row(0), frames[1].row(0)), 10) << format;
  }
}

}  // namespace
}  // namespace edgepipe::test
