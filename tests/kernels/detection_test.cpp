// A model's input and its half floats, against OpenCV.

#include <numeric>

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "kernels/detection/tensor.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::test {
namespace {

TEST(HalfFloats, AreOpenCvsBothWays) {
  cv::Mat_<std::uint16_t> every(1, 0x7c00);
  std::iota(every.begin(), every.end(), 0);
  cv::Mat_<float> values;
  cv::Mat(every.size(), CV_16F, every.data).convertTo(values, CV_32F);
  for (const std::uint16_t half : every) {
    ASSERT_EQ(kernels::float_of_half(half), values(half));
    ASSERT_EQ(kernels::float_of_half(half | 0x8000), -values(half));
  }
  EXPECT_TRUE(std::isinf(kernels::float_of_half(0x7c00)));
  EXPECT_TRUE(std::isnan(kernels::float_of_half(0x7e00)));

  cv::Mat_<float> reals(1, 10000);
  cv::RNG(1).fill(reals, cv::RNG::UNIFORM, -300, 300);
  cv::Mat halves;
  reals.convertTo(halves, CV_16F);
  for (int i = 0; i < reals.cols; ++i)
    ASSERT_EQ(kernels::half_of(reals(i)), halves.ptr<std::uint16_t>()[i]) << reals(i);
}

TEST(ModelInput, IsOpenCvsConversionAndResizeBetweenBars) {
  const cv::Mat nv12 = noise({200, 180});
  const cv::Mat chroma = nv12.rowRange(120, 180).reshape(2);
  const cv::Mat gray = nv12.rowRange(0, 120);
  const cv::Mat rgba = noise({200, 120, 4});
  const kernels::YuvEncoding encoding{ColorMatrix::bt601, ColorRange::limited};
  const std::vector<std::tuple<kernels::TensorSource, cv::Mat, int>> sources{
      {{view_of(gray), view_of(chroma), encoding}, nv12, cv::COLOR_YUV2BGR_NV12},
      {{view_of(gray)}, gray, cv::COLOR_GRAY2BGR},
      {{view_of(rgba)}, rgba, cv::COLOR_RGBA2BGR}};
  for (const auto& [source, pixels, conversion] : sources) {
    for (const cv::Rect area : {cv::Rect(0, 9, 64, 38), cv::Rect(3, 0, 301, 190)}) {
      cv::Mat bgr;
      cv::cvtColor(pixels, bgr, conversion);
      cv::Mat expected(192, 320, CV_8UC3, cv::Scalar::all(114));
      cv::resize(bgr, expected(area), area.size());

      cv::Mat_<float> tensor(3 * 192, 320);
      kernels::make_tensor({}, source, {area.x, area.y, area.width, area.height},
                           {320, 192, kernels::NumberType::float32, true, 114}, tensor.data);
      cv::Mat levels;
      tensor.convertTo(levels, CV_8U);
      cv::merge(std::vector{levels.rowRange(0, 192), levels.rowRange(192, 384),
                            levels.rowRange(384, 576)},
                levels);
      EXPECT_LE(max_difference(levels, expected), 1) << conversion << ' ' << area;
    }
  }
}

}  // namespace
}  // namespace edgepipe::test
