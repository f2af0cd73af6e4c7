#include "calibrate/chessboard.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe::calibrate {
namespace {

constexpr int kFewestCorners = 3;
constexpr int kMostCorners = 50;

/// OpenCV's detectors are slow on large pictures, and miss their soft edges.
constexpr int kSearchSide = 1280;

/// They fail an assertion on a picture that is only a few pixels high.
constexpr int kSmallestSide = 32;

cv::Mat shrunk(const cv::Mat& picture, int longest_side) {
  const double scale = static_cast<double>(longest_side) / std::max(picture.cols, picture.rows);
  if (scale >= 1) return picture;
  const auto scaled = [&](int side) { return std::max(1, cvRound(side * scale)); };
  cv::Mat small;
  cv::resize(picture, small, {scaled(picture.cols), scaled(picture.rows)}, 0, 0, cv::INTER_AREA);
  return small;
}

bool is_searchable(const cv::Mat& picture) {
  return std::min(picture.cols, picture.rows) >= kSmallestSide;
}

/// From a corner to the next one along its row, or down its column.
cv::Point2f step_from(const Corners& corners, cv::Size board, int index, bool along_row) {
  const int stride = along_row ? 1 : board.width;
  const bool is_last =
      along_row ? index % board.width == board.width - 1 : index / board.width == board.height - 1;
  return corners[is_last ? index - stride : index + stride] - corners[index];
}

/// Each window is as large as its squares allow: they differ widely through a wide lens.
void refine(const cv::Mat& picture, cv::Size board, Corners& corners) {
  const Corners rough = corners;
  for (int i = 0; i < board.area(); ++i) {
    const cv::Point2f across = step_from(rough, board, i, true);
    const cv::Point2f down = step_from(rough, board, i, false);
    const double narrowest =
        std::abs(across.cross(down)) / std::max({cv::norm(across), cv::norm(down), 1.0});
    const int reach =
        std::clamp(cvRound(0.3 * narrowest), 2, std::min(picture.cols, picture.rows) / 40 + 2);
    Corners one{rough[i]};
    cv::cornerSubPix(picture, one, {reach, reach}, {-1, -1},
                     {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 40, 0.005});
    corners[i] = one.front();
  }
}

enum class Detector { by_squares, by_sectors };

std::optional<Corners> detect(const cv::Mat& picture, cv::Size board, Detector detector,
                              int longest_side) {
  const cv::Mat small = shrunk(picture, longest_side);
  if (!is_searchable(small)) return std::nullopt;
  Corners corners;
  const bool found =
      detector == Detector::by_sectors
          ? cv::findChessboardCornersSB(small, board, corners)
          : cv::findChessboardCorners(small, board, corners,
                                      cv::CALIB_CB_ADAPTIVE_THRESH | cv::CALIB_CB_NORMALIZE_IMAGE |
                                          cv::CALIB_CB_FAST_CHECK);
  if (!found) return std::nullopt;
  const auto enlarged = [](float position, int from, int to) {
    return (position + 0.5F) * static_cast<float>(to) / static_cast<float>(from) - 0.5F;
  };
  for (cv::Point2f& corner : corners) {
    corner = {enlarged(corner.x, small.cols, picture.cols),
              enlarged(corner.y, small.rows, picture.rows)};
  }
  const cv::Rect2f whole({}, cv::Size2f(picture.size()));
  if (!std::ranges::all_of(corners, [&](cv::Point2f corner) { return whole.contains(corner); }))
    return std::nullopt;
  refine(picture, board, corners);
  return corners;
}

/// The contrast over the steepest slope, on a line from one square into the next.
double width_of_edge(const cv::Mat& picture, cv::Point2f middle, cv::Point2f across) {
  const double length = std::max(1.0, cv::norm(across));
  const int reach = std::max(1, cvRound(0.4 * length));
  cv::Mat_<float> sample;
  const auto brightness = [&](int pixels) {
    cv::getRectSubPix(picture, {1, 1}, middle + across * (pixels / length), sample, CV_32F);
    return sample(0, 0);
  };
  const float first = brightness(-reach);
  float last = first;
  float steepest = 1;
  for (int pixels = 1 - reach; pixels <= reach; ++pixels) {
    const float next = brightness(pixels);
    steepest = std::max(steepest, std::abs(next - last));
    last = next;
  }
  return std::abs(last - first) / steepest;
}

}  // namespace

cv::Size parse_board(const std::string& text) {
  const std::size_t times = text.find_first_of("xX");
  const auto count = [](const std::string& digits) {
    const double number = to_number(digits);
    if (number >= kFewestCorners && number <= kMostCorners && number == std::floor(number))
      return static_cast<int>(number);
    throw UsageError("--board", fmt::format("write the inner corners across and down, as in 9x6, "
                                            "each from {} to {}",
                                            kFewestCorners, kMostCorners));
  };
  return {count(text.substr(0, times)),
          count(times == std::string::npos ? "" : text.substr(times + 1))};
}

std::string size_text(cv::Size size) { return fmt::format("{}x{}", size.width, size.height); }

std::optional<Corners> find_corners(const cv::Mat& picture, cv::Size board, Search search) {
  std::optional corners = detect(picture, board, Detector::by_squares, kSearchSide);
  if (corners || search == Search::quick) return corners;
  corners = detect(picture, board, Detector::by_sectors, kSearchSide);
  if (corners || std::max(picture.cols, picture.rows) <= kSearchSide) return corners;
  return detect(picture, board, Detector::by_squares, 2 * kSearchSide);
}

std::optional<cv::Size> guess_board(const cv::Mat& picture) {
  const cv::Mat small = shrunk(picture, kSearchSide);
  Corners corners;
  cv::Mat grid;
  if (!is_searchable(small) || !cv::findChessboardCornersSB(small, {kFewestCorners, kFewestCorners},
                                                            corners, cv::CALIB_CB_LARGER, grid)) {
    return std::nullopt;
  }
  const cv::Size board(std::max(grid.cols, grid.rows), std::min(grid.cols, grid.rows));
  // That search also finds small grids in clutter.
  if (!detect(small, board, Detector::by_squares, kSearchSide)) return std::nullopt;
  return board;
}

double edge_width(const cv::Mat& picture, cv::Size board, const Corners& corners) {
  double widest = 0;
  for (const bool along_row : {true, false}) {
    double sum = 0;
    for (int i = 0; i < board.area(); ++i) {
      sum += width_of_edge(picture, corners[i] + step_from(corners, board, i, along_row) / 2,
                           step_from(corners, board, i, !along_row));
    }
    widest = std::max(widest, sum / board.area());
  }
  return widest;
}

}  // namespace edgepipe::calibrate
