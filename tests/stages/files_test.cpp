// The files that stages read: lens calibrations and LUTs.

#include <random>
#include <regex>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "graph/dry_plan.hpp"
#include "tests/support/process.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

constexpr const char* kLens = R"(%YAML:1.0
---
image_width: 64
image_height: 48
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 44., 0., 3.25e+01, 0., 43., 23.,
       0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -0.3, 0.1, 0.002, -0.001, 0. ]
)";

constexpr const char* kLensAsXml = R"(<?xml version="1.0"?>
<opencv_storage>
<cameraResolution>64 48</cameraResolution>
<!-- flags: <none> -->
<Camera_Matrix type_id="opencv-matrix"><rows>3</rows><cols>3</cols><dt>d</dt>
  <data>44. 0. 32.5 0. 43. 23. 0. 0. 1.</data></Camera_Matrix>
<dist_coeffs>-0.3 0.1 0.002 -0.001 0.</dist_coeffs>
</opencv_storage>
)";

constexpr const char* kLensAsMessage = R"(height: 48
width: 64
distortion_model: "plumb_bob"
d: [-0.3, 0.1, 0.002, -0.001, 0.0]
k: [44, 0, 32.5, 0, 43, 23, 0, 0, 1]
r: [1, 0, 0, 0, 1, 0, 0, 0, 1]
p: [44, 0, 32.5, 0, 0, 43, 23, 0, 0, 0, 1, 0]
roi: { x:0, y:0 }
---
height: 1
---
)";

constexpr const char* kLensAsIni = R"(# oST version 5.0 parameters
[image]
width
64
height
48

[narrow_stereo]
camera matrix
44.000000 0.000000 32.500000
0.000000 43.000000 23.000000
0.000000 0.000000 1.000000
distortion
-0.300000 0.100000 0.002000 -0.001000 0.000000
rectification
1 0 0
0 1 0
0 0 1
projection
44 0 32.5 0
0 43 23 0
0 0 1 0
)";

constexpr const char* kLensAsChain = R"(cam0:
  camera_model: pinhole
  distortion_coeffs: [-0.3, 0.1, 0.002, -0.001]
  distortion_model: radtan
  intrinsics: [44, 43, 32.5, 23]
  resolution: [64, 48]
)";

constexpr const char* kCube = R"(TITLE "Swaps red and blue"
LUT_3D_SIZE 2
DOMAIN_MIN 0 0 0
DOMAIN_MAX 1 1 1
0 0 0
0 0 1
0 1 0
0 1 1
# The second half
1 0 0
1 0 1
1 1 0
1.0 1.0 1.0
)";

std::string replaced(const std::string& text, const std::string& pattern, const std::string& by) {
  return std::regex_replace(text, std::regex(pattern), by);
}

std::string in_utf16(const std::string& text) {
  std::string wide = "\xff\xfe";
  for (const char letter : text) wide += {letter, '\0'};
  return wide;
}

class StageFiles : public Workspace {
 protected:
  std::string stage_with(const std::string& type, const std::string& contents) const {
    write("file", contents);
    return fmt::format("{{type: {}, {}: '{}'}}", type, type == "lut" ? "file" : "calibration",
                       path("file").string());
  }

  cv::Mat apply(const std::string& type, const std::string& contents) const {
    return cpu_backend().apply(stage_with(type, contents), picture);
  }

  void expect_fault(const std::string& type, const std::string& contents,
                    const std::string& line_and_cause) const {
    EXPECT_THAT([&] { apply(type, contents); },
                testing::ThrowsMessage<UsageError>(
                    testing::HasSubstr(path("file").string() + ":" + line_and_cause)));
  }

  /// Each mutant must work, or be refused with a place.
  void fuzz(const std::string& type, const std::string& valid) const {
    const char* asked = std::getenv("EDGEPIPE_FUZZ_ROUNDS");
    const std::vector<std::string> words{"nan",
                                         "1e308",
                                         "-1e9",
                                         "0",
                                         "9999",
                                         "1e-30",
                                         "-",
                                         "[",
                                         "]",
                                         "{",
                                         "<",
                                         ">",
                                         "</",
                                         "<a>",
                                         ":",
                                         "\n",
                                         "\r",
                                         "#",
                                         "&a ",
                                         "*a",
                                         "\xff",
                                         std::string(1, '\0'),
                                         "LUT_1D_SIZE 2\n"};
    std::mt19937 random(valid.size());
    int worked = 0;
    for (int round = 0; round < (asked != nullptr ? std::stoi(asked) : 300); ++round) {
      std::string text = valid;
      for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
        const std::size_t at = random() % (text.size() + 1);
        const std::string piece = random() % 3 != 0
                                      ? words[random() % words.size()]
                                      : text.substr(random() % (text.size() + 1), random() % 12);
        text.replace(at, random() % 8 == 0 ? random() % 80 : random() % 3, piece);
      }
      try {
        worked += apply(type, text).size() == picture.size() ? 1 : 0;
      } catch (const UsageError& error) {
        ASSERT_THAT(error.what(), testing::ContainsRegex("(file|pipeline.yaml):[0-9]+: ")) << text;
      }
    }
    EXPECT_GT(worked, 0);
  }

  cv::Mat picture = noise({64, 48, 4});
};

TEST_F(StageFiles, ALensFileMayBeginWithComments) {
  const std::string body = replaced(kLens, "%YAML.*\n(---\n)?", "");
  for (const char* start : {"# Lens: front\n%YAML:1.0\n---\n", "\n  # Of: {a\n%YAML:1.0\n---\n"})
    EXPECT_EQ(max_difference(apply("undistort", start + body), apply("undistort", kLens)), 0);
}

TEST_F(StageFiles, ReadTheSameHoweverTheyWereSaved) {
  for (const auto& [type, text] : {std::pair{"undistort", kLens},
                                   {"undistort", kLensAsXml},
                                   {"undistort", kLensAsMessage},
                                   {"undistort", kLensAsIni},
                                   {"undistort", kLensAsChain},
                                   {"lut", kCube}}) {
    const cv::Mat expected = apply(type, type == std::string("lut") ? kCube : kLens);
    ASSERT_GT(max_difference(expected, picture), 100);
    const std::string windows = replaced(text, "\n", "\r\n");
    for (const std::string& saved :
         {std::string(text), windows, "\xef\xbb\xbf" + windows, in_utf16(windows),
          replaced(text, "\n", "\r"), replaced(text, " ", "\t"), replaced(text, "\n", "  \n\n"),
          replaced(text, "\n$", "")}) {
      EXPECT_EQ(max_difference(apply(type, saved), expected), 0) << saved;
    }
  }
}

TEST_F(StageFiles, AFaultyCalibrationGetsItsLineAndCause) {
  const auto expect = [&](const char* text, const char* pattern, const char* by,
                          const char* message) {
    expect_fault("undistort", replaced(text, pattern, by), message);
  };
  expect(kLens, "43\\.", "4x3", "9: 'camera_matrix' must be made of numbers, not '4x3'");
  expect(kLens, "0\\.1,", ".nan,", "15: 'distortion_coefficients' must be made of numbers");
  expect(kLens, "0\\.1,", "0,1,",
         "15: 'distortion_coefficients' has 6 numbers, which is not its rows times its cols");
  expect(kLens, "44\\.", "0.", "5: 'camera_matrix' needs focal lengths above 0");
  expect(kLens, "camera_matrix", "matrix", "3: there is no 'camera_matrix'");
  expect(kLens, "width: 64", "width: -64", "3: 'image_width' must be in whole pixels");
  expect(kLensAsMessage, "plumb_bob", "double_sphere",
         "3: 'distortion_model' must be one of plumb_bob");
  expect(kLensAsMessage, "plumb_bob", "equidistant", "4: 'd' has 5 numbers; a fisheye lens has 4");
  expect(kLensAsMessage, ", 0\\.0]", ", 0, 0]", "4: 'd' has 6 numbers; it needs 4, 5, 8 or 12");
  expect(kLensAsMessage, "distortion_model.*\nd: \\[-0.3,", "D: [",
         "3: 'D' has 4 numbers, and the file names no model");
  expect(kLensAsMessage, "r: \\[1", "r: [2", "6: 'r' is not a rotation");
  expect(kLensAsIni, "43\\.0", "43,0", "11: 'camera matrix' must be made of numbers");
  expect(kLensAsIni, "-0.300000 ", "",
         "13: 'distortion' has 4 numbers, and the file names no model");
  expect(kLensAsChain, "\\[44", "[0.9, 44", "5: 'intrinsics' has 5 numbers");
  expect(kLensAsXml, "</data>", "", "6: the element that begins here is not closed");
  expect(kLensAsXml, "0\\. 43\\.", "\n\n0. 4x3", "8: 'Camera_Matrix' must be made of numbers");
  expect(kLensAsXml, "</dist_coeffs>", "</dist_coeffs", "7: this is not valid XML");
  EXPECT_THAT([&] { apply("undistort", in_utf16(kLensAsXml) + "x"); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("its UTF-16 is damaged")));
  expect_fault("undistort", "<a>" + replaced(std::string(5000, '.'), "\\.", "<b>"),
               "1: values are nested more than 16 deep");
}

TEST_F(StageFiles, OneOfSeveralCamerasIsChosenByName) {
  const cv::Mat expected = apply("undistort", kLens);
  for (const auto& [text, name] :
       {std::pair{kLensAsChain, "cam0"}, {kLensAsIni, "narrow_stereo"}}) {
    const std::string both = replaced(replaced(text, name, "other"), "44", "50") + text;
    expect_fault(
        "undistort", both,
        fmt::format("1: give the stage one of this file's cameras as 'camera': other, {}", name));
    const auto through = [&](const std::string& camera) {
      const std::string stage = stage_with("undistort", both);
      return cpu_backend().apply("{camera: " + camera + ", " + stage.substr(1), picture);
    };
    EXPECT_EQ(max_difference(through(name), expected), 0);
    EXPECT_GT(max_difference(through("other"), expected), 100);
  }
}

TEST_F(StageFiles, AFaultyLutGetsItsLineAndCause) {
  const auto expect = [&](const char* pattern, const char* by, const char* message) {
    expect_fault("lut", replaced(kCube, pattern, by), message);
  };
  expect("SIZE 2", "SIZE 2000", "2: the size must be a whole number from 2 to 129, not '2000'");
  expect("SIZE 2", "SIZE 3", "13: the file ends after 8 of its 27 rows");
  expect("# The second half", "1 1 1", "13: the size asks for 8 rows, and this is one more");
  expect("1\\.0 1\\.0", "1,0 1,0", "13: '1,0' is not a number; write decimals with a point");
  expect("\n0 1 1", "\n0 1", "8: this line has 2 numbers, and needs 3");
  expect("\n0 1 1", "\n0 nan 1", "8: 'nan' is not a number");
  expect("MAX 1", "MAX 0", "4: the domain's minimum must be below its maximum");
  expect("TITLE", "NAME", "1: 'NAME' is no keyword");
  expect("LUT_3D_SIZE 2", "", "5: LUT_1D_SIZE or LUT_3D_SIZE must come before this");
}

TEST_F(StageFiles, SurviveFuzzing) {
  for (const char* text : {kLens, kLensAsXml, kLensAsMessage, kLensAsIni, kLensAsChain})
    fuzz("undistort", text);
  fuzz("lut", kCube);
}

TEST_F(StageFiles, ACameraThatIsNotOpenedIsTakenToSuitItsCalibration) {
  const std::string stages =
      "stages: [" + stage_with("undistort", replaced(kLens, "height: 48", "height: 51")) + "]";
  const Plans plans =
      dry_plans(graph_of(stages, {{"/dev/video0"}, {"null://"}, {}}), MemoryMode::host);
  EXPECT_EQ(plans.at("input")->source.format.height, 51);
}

TEST_F(StageFiles, ALutsDomainAndCurvesComeBeforeItsCube) {
  cv::Mat expected;
  cv::cvtColor(picture, expected, cv::COLOR_RGBA2BGRA);
  EXPECT_EQ(max_difference(apply("lut", kCube), expected), 0);
  const cv::Mat shaped =
      apply("lut", replaced(kCube, "DOMAIN_MIN.*\n.*",
                            "LUT_1D_SIZE 2\nLUT_3D_INPUT_RANGE -1 3\n-1 -1 -1\n1 1 1"));
  cv::multiply(expected, cv::Scalar(0.5, 0.5, 0.5, 1), expected);
  EXPECT_LE(max_difference(shaped, expected), 1);
}

TEST_F(StageFiles, RealLutsAreWithinOneOfFfmpeg) {
  SKIP_WITHOUT_MEDIA();
  cv::Mat colors = noise({128, 96, 3});
  encode({colors}, "in.png");
  for (const auto& [name, filter] :
       {std::pair{"Colour_Correct.cube", "lut3d"}, {"Demo.cube", "lut1d"}}) {
    // FFmpeg takes a comment among the rows for a row.
    write("look.cube", replaced(read_file(media(std::string("luts/") + name)), "#.*\n", ""));
    write("p.yaml",
          fmt::format("stages: [{{type: lut, file: '{}'}}]", media(std::string("luts/") + name)));
    succeed("edgepipe run p.yaml --device cpu -i in.png -o out.png --overwrite");
    const cv::Mat expected = decode(
        "in.png", fmt::format("-vf {}=look.cube -pix_fmt rgb24", filter), colors.size(), 3)[0];
    EXPECT_LE(max_difference(decode("out.png", "-pix_fmt rgb24", colors.size(), 3)[0], expected), 1)
        << name;
  }
}

TEST_F(StageFiles, DeepGrayIsScaledToEightBitsBeforeClahe) {
  const cv::Mat_<std::uint16_t> deep =
      cv::repeat(cv::Mat_<std::uint16_t>({1, 4}, {0, 4095, 4096, 65535}), 21, 5);
  write("deep.raw", {deep.ptr<char>(), deep.total() * 2});
  write("p.yaml", "stages: [{type: window, low: 0, high: 65535}, {type: clahe, clip_limit: 5}]");
  succeed("ffmpeg -v error -f rawvideo -pix_fmt gray16le -s 20x21 -i deep.raw deep.png");
  succeed("edgepipe run p.yaml --device cpu -i deep.png -o clahe=out.png -o window=in.png");
  const cv::Mat shallow = decode("in.png", "-pix_fmt gray", deep.size())[0];
  cv::Mat expected;
  deep.convertTo(expected, CV_8U, 1.0 / 257);
  EXPECT_LE(max_difference(shallow, expected), 1);
  cv::createCLAHE(5)->apply(shallow, expected);
  EXPECT_LE(max_difference(decode("out.png", "-pix_fmt gray", deep.size())[0], expected), 1);
}

}  // namespace
}  // namespace edgepipe::test
