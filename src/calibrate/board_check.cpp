#include "calibrate/board_check.hpp"

#include <fmt/core.h>

#include "calibrate/chessboard.hpp"

namespace edgepipe::calibrate {

bool BoardCheck::look_at(const cv::Mat& picture) {
  constexpr int kEnoughBoards = 20;
  if (is_confirmed_ || others_seen_ >= kEnoughBoards) return false;
  const std::optional seen = guess_board(picture);
  if (!seen) return false;
  is_confirmed_ = *seen == given_ || *seen == cv::Size(given_.height, given_.width);
  if (is_confirmed_) return false;
  ++others_seen_;
  if (seen->area() <= largest_other_.area()) return false;
  largest_other_ = *seen;
  return true;
}

std::optional<std::string> BoardCheck::doubt() const {
  if (is_confirmed_ || largest_other_.empty()) return std::nullopt;
  return fmt::format(
      "the board seems to have {0} inner corners, not {1}; count the points where "
      "four squares meet, or try --board {0}",
      size_text(largest_other_), size_text(given_));
}

}  // namespace edgepipe::calibrate
