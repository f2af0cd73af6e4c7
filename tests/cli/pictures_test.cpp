// Pictures come upright, and in the colours that a viewer shows.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "media/pictures/color_profile.hpp"
#include "tests/support/clips.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class PictureFiles : public Clips {
 protected:
  /// Pillow writes the files. `letter` is dark on white, and each of its eight orientations
  /// differs.
  void pillow(const std::string& script) const {
    write("make.py", R"(from PIL import Image, ImageCms, ImageDraw
letter = Image.new("RGB", (64, 48), "white")
ImageDraw.Draw(letter).line([(8, 40), (8, 8), (40, 8)], "black", 8)
def exif(tag, value):
    tags = Image.Exif()
    tags[tag] = value
    return tags
)" + script);
    succeed("/usr/bin/python3 make.py");
  }

  cv::Mat gray(const std::string& file, cv::Size size) const {
    return decode(file, "-pix_fmt gray", size).at(0);
  }

  /// Expects the middle of the result within `tolerance` levels of a colour.
  void expect_color(const std::string& file, const cv::Vec3i& color, int tolerance) const {
    EXPECT_THAT(run("-o out.png -i " + file), Not(HasSubstr("warning")));
    const cv::Vec3b shown =
        decode("out.png", "-vf crop=2:2 -pix_fmt rgb24", {2, 2}, 3).at(0).at<cv::Vec3b>(0);
    EXPECT_LE(cv::norm(cv::Vec3i(shown) - color, cv::NORM_INF), tolerance) << file << ' ' << shown;
  }

  /// In FFmpeg's words, what turns a stored picture upright, by Exif's code.
  static constexpr std::array kTurns{"",
                                     "null",
                                     "hflip",
                                     "hflip,vflip",
                                     "vflip",
                                     "transpose=cclock_flip",
                                     "transpose=clock",
                                     "transpose=clock_flip",
                                     "transpose=cclock"};

  /// Display P3's (200, 60, 50) in sRGB, by the matrices of CSS Color 4.
  inline static const cv::Vec3i kP3Red{217, 42, 37};
};

TEST_F(PictureFiles, AreEachTurnedByTheirOwnTag) {
  pillow(R"(letter.save("plain.png")
for kind in "jpg", "png", "webp", "tiff":
    for code in range(1, 9):
        letter.save(f"{code}.{kind}", exif=exif(0x112, code), quality=100) if kind != "tiff" else letter.save(f"{code}.{kind}", tiffinfo={0x112: code})
)");
  std::vector<cv::Mat> upright(1);
  for (int code = 1; code <= 8; ++code) {
    upright.push_back(decode("plain.png", fmt::format("-vf {} -pix_fmt gray", kTurns.at(code)),
                             code > 4 ? cv::Size(48, 64) : cv::Size(64, 48))
                          .at(0));
  }
  for (const std::string kind : {"jpg", "png", "webp", "tiff"}) {
    for (int code = 5; code <= 8; ++code) {
      run(fmt::format("-i {}.{} -o out.png", code, kind));
      EXPECT_GT(cv::PSNR(gray("out.png", {48, 64}), upright[code]), 35) << code << kind;
    }
    run(fmt::format("-i %d.{} --set input.fps=1 --duration 4 -o out%d.png", kind));
    const std::vector<cv::Mat> sequence = decode("out%d.png", "-pix_fmt gray", {64, 48});
    for (int code = 1; code <= 4; ++code)
      EXPECT_GT(cv::PSNR(sequence.at(code - 1), upright[code]), 35) << code << kind;
  }
}

TEST_F(PictureFiles, AreConvertedFromTheirProfile) {
  write("p3.icc",
        profile_of_primaries({0.3127F, 0.329F, 0.68F, 0.32F, 0.265F, 0.69F, 0.15F, 0.06F}));
  pillow(R"(red = Image.new("RGB", (64, 48), (200, 60, 50))
p3 = open("p3.icc", "rb").read()
for kind in "jpg", "png", "webp", "tiff":
    red.save("p3." + kind, icc_profile=p3, lossless=True)
red.convert("RGBA").save("alpha.png", icc_profile=p3)
red.save("srgb.jpg", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
red.save("broken.jpg", icc_profile=p3[:99])
)");
  for (const std::string file : {"p3.jpg", "p3.png", "p3.webp", "p3.tiff", "alpha.png"})
    expect_color(file, kP3Red, 2);
  EXPECT_THAT(run("-i srgb.jpg -o out.y4m"), HasSubstr("libjpeg-turbo, 64x48 i420"));
  EXPECT_THAT(run("-i broken.jpg -o out.png"), HasSubstr("its colour profile cannot be used"));

  succeed("heif-enc -q 100 p3.png -o p3.heic");
  expect_color("p3.heic", kP3Red, 3);
}

TEST_F(PictureFiles, OfInksOrOfManyBitsAreRead) {
  pillow(R"(red = Image.new("RGB", (64, 48), (200, 60, 50))
red.save("red.png")
red.convert("CMYK").save("inks.jpg", quality=100)
red.convert("CMYK").save("inks.tiff")
red.quantize().save("palette.png")
)");
  for (const std::string file : {"inks.jpg", "inks.tiff", "palette.png"})
    expect_color(file, {200, 60, 50}, 1);
  succeed("ffmpeg -v error -i red.png -pix_fmt rgb48be deep.png");
  EXPECT_THAT(run("-i deep.png -o shallow.png"), HasSubstr("its 16-bit samples are cut to 8"));
  expect_color("shallow.png", {200, 60, 50}, 1);
}

TEST_F(PictureFiles, AreKnownByWhatTheyHold) {
  pillow(R"(letter.save("turned", "JPEG", exif=exif(0x112, 6))
letter.save("stereo.mpo", save_all=True, append_images=[letter])
letter.save("inside.tiff", compression="jpeg")
letter.save("plain.ppm")
)");
  for (const std::string file : {"stereo.mpo", "plain.ppm", "turned"})
    EXPECT_THAT(run("-o out.png -i " + file), Not(HasSubstr("warning"))) << file;
  EXPECT_EQ(probe("out.png", "stream=width,height"), "48,64");
  expect_refusal(kRun + std::string("-i inside.tiff -o out.png"), 1, "a TIFF with JPEG inside");
  make_clip("-f mjpeg stream moving.apng", 0.4);
  for (const std::string file : {"stream", "moving.apng"})
    EXPECT_THAT(run("-o null:// -i " + file), HasSubstr("Processed 10 frames")) << file;
}

TEST_F(PictureFiles, OfHeicAreTurnedOnceAndTheirPlaceIsLeftOut) {
  pillow(R"(tags = exif(0x112, 6)
tags[0x8825] = {1: "N", 2: (60.0, 10.0, 0.0)}
letter.resize((128, 96)).save("in.jpg", exif=tags, quality=100)
)");
  succeed("heif-enc -q 100 in.jpg -o in.HEIC");
  // As phones do, it gets a box of its own for the turn that its Exif repeats.
  std::string bytes = read("in.HEIC");
  write("in.HEIC", bytes.replace(bytes.find("pixi"), 5, "irot\3"));
  for (const std::string kind : {"jpg", "HEIC"}) {
    EXPECT_THAT(run(fmt::format("-i in.{0} -o {0}.png", kind)),
                HasSubstr("the place where it was recorded is left out"));
  }
  EXPECT_EQ(probe("HEIC.png", "stream=width,height"), "96,128");
  EXPECT_GT(cv::PSNR(gray("HEIC.png", {96, 128}), gray("jpg.png", {96, 128})), 35);
  write("cut.heic", read("in.HEIC").substr(0, 600));
  expect_refusal(kRun + std::string("-i cut.heic -o out.png"), 1,
                 "damaged, cut short or not supported");
}

TEST_F(PictureFiles, ThatPeopleHaveReportedAreRight) {
  SKIP_WITHOUT_MEDIA();
  expect_color(media("odd/wide-gamut.jpg"), {233, 57, 46}, 1);
  expect_color(media("odd/cmyk.jpg"), {200, 60, 50}, 2);
  run("-o out.png -i " + media("odd/turned.png"));
  ASSERT_EQ(probe("out.png", "stream=width,height"), "160,120");
  const cv::Rect patch = cv::boundingRect(gray("out.png", {160, 120}) > 250);
  EXPECT_EQ(patch.tl(), cv::Point(0, 0));
  EXPECT_LE(patch.area(), 80 * 60);
}

}  // namespace
}  // namespace edgepipe::test
