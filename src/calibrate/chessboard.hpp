#pragma once

#include <optional>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

/// Finding a chessboard in a gray picture. A board's size counts its inner corners.
namespace edgepipe::calibrate {

/// Row by row, starting at any of the board's outer corners.
using Corners = std::vector<cv::Point2f>;

/// "9x6". Throws `UsageError`.
cv::Size parse_board(const std::string& text);

std::string size_text(cv::Size size);

/// A video has more frames to offer, and no time for a thorough search.
enum class Search { quick, thorough };

/// To a fraction of a pixel; nothing unless the whole board is there.
std::optional<Corners> find_corners(const cv::Mat& picture, cv::Size board, Search search);

/// Of whatever board is in the picture, with the longer side first.
std::optional<cv::Size> guess_board(const cv::Mat& picture);

/// How many pixels black takes to turn white, in the board's more blurred direction.
double edge_width(const cv::Mat& picture, cv::Size board, const Corners& corners);

}  // namespace edgepipe::calibrate
