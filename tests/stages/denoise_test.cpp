// denoise, against the clean pictures that the noise was added to.

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using Clip = std::vector<cv::Mat>;

Clip with_noise(const Clip& clean, double sigma) {
  cv::RNG random(7);
  Clip noisy;
  for (const cv::Mat& frame : clean) {
    cv::Mat noise(frame.size(), CV_32F);
    random.fill(noise, cv::RNG::NORMAL, 0, sigma);
    cv::add(frame, noise, noisy.emplace_back(), cv::noArray(), CV_8U);
  }
  return noisy;
}

Clip denoised(const Backend& backend, const Clip& clip) {
  std::vector<Image> images;
  for (const cv::Mat& frame : clip) images.push_back(image_of(frame));
  Clip result;
  for (const Outcome& outcome :
       backend.process_all(graph_of("stages: [{type: denoise}]"), images)) {
    result.push_back(outcome.images.at("output").planes[0]);
  }
  return result;
}

/// In decibels: over all pixels, and over those that differ by 15 or more from the frame before.
std::pair<double, double> gains(const Clip& clean, const Clip& noisy, const Clip& result) {
  cv::Vec2d before;
  cv::Vec2d after;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    cv::Mat change;
    cv::absdiff(clean[i], clean[i == 0 ? 0 : i - 1], change);
    const auto errors = [&](const cv::Mat& frame) {
      return cv::Vec2d(cv::norm(frame, clean[i], cv::NORM_L2SQR),
                       cv::norm(frame, clean[i], cv::NORM_L2SQR, change >= 15));
    };
    before += errors(noisy[i]);
    after += errors(result[i]);
  }
  return {10 * std::log10(before[0] / after[0]), 10 * std::log10(before[1] / after[1])};
}

/// A square, brighter by `contrast`, that crosses a still background.
Clip passing_square(int contrast) {
  Clip clip;
  for (int frame = 0; frame < 24; ++frame) {
    clip.push_back(scene(make_format(PixelFormat::gray, 240, 120)).planes[0] / 2 + 40);
    clip.back()({7 * frame, 41, 50, 40}) += contrast;
  }
  return clip;
}

class Denoising : public OnBackend {};

TEST_P(Denoising, LeavesACleanPictureAsItIs) {
  const Clip clean = passing_square(12);
  const Clip result = denoised(backend, clean);
  for (std::size_t i = 0; i < clean.size(); ++i)
    EXPECT_EQ(max_difference(result[i], clean[i]), 0) << i;
}

TEST_P(Denoising, LeavesNoTrail) {
  for (const int contrast : {20, 80}) {
    const Clip clean = passing_square(contrast);
    const Clip noisy = with_noise(clean, 10);
    const Clip result = denoised(backend, noisy);
    EXPECT_GT(gains(clean, noisy, result).first, 5);
    double trail = 0;
    for (int frame = 4; frame < 24; ++frame) {
      const cv::Rect behind(7 * (frame - 2), 41, 14, 40);
      trail += (cv::mean(result[frame](behind)) - cv::mean(clean[frame](behind)))[0] / 20;
    }
    EXPECT_LT(trail, 2) << contrast;
  }
}

TEST_P(Denoising, WorksWhereEachFrameIsRepeated) {
  const Clip clean(24, scene(make_format(PixelFormat::gray, 160, 120)).planes[0]);
  Clip noisy = with_noise(clean, 10);
  for (std::size_t i = 1; i < noisy.size(); i += 2) noisy[i] = noisy[i - 1];
  EXPECT_GT(gains(clean, noisy, denoised(backend, noisy)).first, 4);
}

TEST_P(Denoising, ForgetsAllAtACut) {
  Clip clean(12, scene(make_format(PixelFormat::gray, 160, 120)).planes[0]);
  clean.push_back(noise({160, 120}) / 2 + 60);
  const Clip noisy = with_noise(clean, 10);
  EXPECT_GE(cv::PSNR(denoised(backend, noisy).back(), clean.back()),
            cv::PSNR(noisy.back(), clean.back()));
}

RUN_ON_EVERY_BACKEND(Denoising);

class DenoisingScenes : public Workspace {};

TEST_F(DenoisingScenes, GainsFiveDecibelsAndLosesNothingWhereThingsMove) {
  SKIP_WITHOUT_MEDIA();
  for (const auto& [name, first, size] : {std::tuple{"asl-walk.mkv", 20, cv::Size(640, 480)},
                                          {"car-detection.mp4", 60, {768, 432}}}) {
    const Clip clean =
        decode(media(std::string("scenes/") + name),
               fmt::format("-vf trim=start_frame={} -frames:v 40 -pix_fmt gray", first), size);
    const Clip noisy = with_noise(clean, 10);
    const auto [overall, in_motion] = gains(clean, noisy, denoised(cpu_backend(), noisy));
    fmt::print("{}: {:+.2f} dB, and {:+.2f} dB where things move\n", name, overall, in_motion);
    EXPECT_GE(overall, 5);
    EXPECT_GE(in_motion, 0);
  }
}

}  // namespace
}  // namespace edgepipe::test
