#pragma once

#include <string>

#include <fmt/core.h>
#include <opencv2/core.hpp>

namespace edgepipe::test {

/// A `convolve` stage with these taps. `rest` holds any more keys.
inline std::string convolve_stage(const cv::Mat_<double>& taps, const std::string& rest = "") {
  std::string rows;
  for (int y = 0; y < taps.rows; ++y) {
    rows += '[';
    for (int x = 0; x < taps.cols; ++x) rows += fmt::format("{}, ", taps(y, x));
    rows += "], ";
  }
  return fmt::format("{{type: convolve, kernel: [{}], {}}}", rows, rest);
}

/// Whole numbers from -`limit` to `limit`.
inline cv::Mat_<double> whole_taps(int height, int width, int limit) {
  cv::Mat_<int> taps(height, width);
  cv::RNG(height * 100 + width).fill(taps, cv::RNG::UNIFORM, -limit, limit + 1);
  return taps;
}

/// Fractions with no short decimal form, which add up to one.
inline cv::Mat_<double> fractional_taps(int height, int width) {
  cv::Mat_<double> taps(height, width);
  cv::RNG(height * 100 + width).fill(taps, cv::RNG::UNIFORM, -0.3, 1);
  return cv::Mat(taps / cv::sum(taps)[0]);
}

inline cv::Mat_<double> outer(const cv::Mat_<double>& column, const cv::Mat_<double>& row) {
  return cv::Mat(column * row);
}

}  // namespace edgepipe::test
