// Stages that join several sources.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

class Junctions : public Workspace {
 protected:
  /// Frame n has the luma 20 + 4n.
  void make(const std::string& name, const std::string& rate, int frames) const {
    std::string video = fmt::format("YUV4MPEG2 W32 H18 F{} C420\n", rate);
    for (int frame = 0; frame < frames; ++frame)
      video += "FRAME\n" + std::string(576, static_cast<char>(20 + 4 * frame)) +
               std::string(288, '\x80');
    write(name, video);
  }

  /// The numbers of the frames that a column of the result shows.
  std::vector<int> shown(const std::string& file, int x, int width = 64) const {
    std::vector<int> numbers;
    for (const cv::Mat& luma : decode(file, "-vf extractplanes=y", {width, 18}))
      numbers.push_back((luma.at<std::uint8_t>(9, x) - 20) / 4);
    return numbers;
  }

  static std::vector<int> expected(int count, int numerator, int denominator, int last) {
    std::vector<int> numbers(count);
    for (int i = 0; i < count; ++i) numbers[i] = std::min(i * numerator / denominator, last);
    return numbers;
  }

  void run(const std::string& stages, const std::string& rest) const {
    write("p.yaml", "stages: [" + stages + "]");
    succeed(fmt::format("edgepipe run p.yaml {} {}", device, rest));
  }

  std::string device = "--device cpu";
};

TEST_F(Junctions, FilesAreMatchedByTimeUntilTheLongestEnds) {
  make("fast.y4m", "25:1", 20);
  make("slow.y4m", "10:1", 12);
  run("{type: mosaic, width: 64}", "-i fast.y4m -i slow.y4m -o out.y4m --report report.json");
  EXPECT_EQ(probe("out.y4m", "stream=r_frame_rate"), "25/1");
  EXPECT_EQ(shown("out.y4m", 16), expected(30, 1, 1, 19));
  EXPECT_EQ(shown("out.y4m", 48), expected(30, 2, 5, 11));
  const nlohmann::json report = read_json("report.json");
  EXPECT_EQ(report["frames_in"], 32);
  EXPECT_EQ(report["frames_out"], 30);
  EXPECT_EQ(report["outputs"].size(), 1);
}

TEST_F(Junctions, ASlowOneFeedsAFastOneAndEachSourceKeepsItsOwnOutputs) {
  make("a.y4m", "50:1", 50);
  make("b.y4m", "25:1", 25);
  run("{name: slow, type: mosaic, width: 64, fps: 2}, {type: flip, input: a}, "
      "{type: mosaic, input: [slow, a, flip], columns: 3, width: 96, fit: stretch}",
      "-i a=a.y4m -i b=b.y4m -o out.y4m -o b=own.y4m");
  std::vector<int> held(50, 0);
  std::fill(held.begin() + 25, held.end(), 25);
  EXPECT_EQ(shown("out.y4m", 8, 96), held);
  EXPECT_EQ(shown("out.y4m", 80, 96), expected(50, 1, 1, 49));
  EXPECT_EQ(shown("own.y4m", 8, 32), expected(25, 1, 1, 24));
}

TEST_F(Junctions, AStillPictureStaysOverAWholeVideo) {
  make("a.y4m", "30000:1001", 10);
  const cv::Mat logo(18, 32, CV_8UC4, cv::Scalar::all(255));
  logo.colRange(0, 16).setTo(cv::Scalar(255, 255, 255, 0));
  encode({logo}, "logo.png");
  run("{type: blend, opacity: 1}", "-i a.y4m -i logo.png -o out.y4m");
  EXPECT_EQ(shown("out.y4m", 4, 32), expected(10, 1, 1, 9));
  EXPECT_EQ(shown("out.y4m", 28, 32), std::vector(10, (235 - 20) / 4));
}

TEST_F(Junctions, PicturesThatDifferOnlyInTheirTagsAreBlendedAsTheyAre) {
  make("a.y4m", "25:1", 3);
  write("wide.y4m", "YUV4MPEG2 A4:3" + read("a.y4m").substr(9));
  run("{name: one, type: grayscale}, {name: other, type: grayscale, input: input_2}, "
      "{type: blend, input: [one, other]}, {type: convert, format: nv12, range: limited}",
      "-i a.y4m -i wide.y4m -o out.y4m");
  EXPECT_EQ(shown("out.y4m", 31, 32), expected(3, 1, 1, 2));
}

TEST_F(Junctions, ACameraThatIsNotThereIsMarkedAndHoldsNothingUp) {
  run("{type: mosaic, width: 640, timeout: 1s}",
      "-i test:// --set input.width=64 -i gone=/dev/video63 -o out.png");
  const cv::Vec3b corner =
      decode("out.png", "-pix_fmt rgb24", {640, 180}, 3)[0].at<cv::Vec3b>(10, 630);
  EXPECT_LE(cv::norm(cv::Vec3i(corner) - cv::Vec3i(96, 16, 16), cv::NORM_INF), 2);
}

TEST_F(Junctions, AnInputThatFailsEndsTheRunAndLeavesNoFile) {
  make("a.y4m", "25:1", 50);
  write("p.yaml", "stages: [{type: blend}, {type: crop, width: 99}]");
  expect_refusal("edgepipe run p.yaml --device cpu -i a.y4m -i a.y4m -o out.y4m", 2,
                 "the picture's width is 32");
  EXPECT_THAT(files(), testing::ElementsAre("a.y4m", "p.yaml"));
}

TEST_F(Junctions, CheckShowsEachHeadsPlan) {
  make("a.y4m", "25:1", 1);
  const std::string arguments =
      " mosaic --device cpu -i door=a.y4m -i yard=/dev/video63 -o out.mp4";
  EXPECT_THAT(succeed("edgepipe check" + arguments),
              testing::ContainsRegex("mosaic of door, yard +1920x540 nv12"));
  EXPECT_THAT(succeed("edgepipe check --dot" + arguments),
              testing::HasSubstr(R"("yard" -> "mosaic")"));
}

class WholeProgramJunctions : public Junctions, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Junctions::SetUp();
    Backend backend{};
    choose_backend(GetParam(), backend);
  }
};

TEST_P(WholeProgramJunctions, GiveTheCpusBytes) {
  const std::string stages =
      "{type: denoise}, {type: mosaic, input: [denoise, b], layout: pip, labels: true}, {type: "
      "text, clock: video}";
  const std::string inputs =
      "-i a=test:// --set a.frames=12 --set a.pattern=noise -i b=test:// --set b.frames=5 --set "
      "b.fps=10 --set b.format=yuyv ";
  run(stages, inputs + "-o cpu.y4m");
  device = "--device cuda --memory " + GetParam().substr(5);
  run(stages, inputs + "-o gpu.y4m");
  EXPECT_TRUE(read("gpu.y4m") == read("cpu.y4m"));
}

RUN_ON(WholeProgramJunctions, "cuda_copy", "cuda_mapped");

}  // namespace
}  // namespace edgepipe::test
