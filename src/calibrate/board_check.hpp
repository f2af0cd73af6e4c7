#pragma once

#include <optional>
#include <string>

#include <opencv2/core/mat.hpp>

namespace edgepipe::calibrate {

/// Tells whether the user has miscounted the board. Finding one of the size that they gave does not
/// prove it right: detectors settle for a part of a board, or add a row from its border.
class BoardCheck {
 public:
  explicit BoardCheck(cv::Size given) : given_(given) {}

  /// Slow, until it has seen enough boards. Returns whether there is a new doubt.
  bool look_at(const cv::Mat& picture);

  /// With the remedy; nothing if the size seems right, or no board has been seen.
  std::optional<std::string> doubt() const;

 private:
  cv::Size given_;
  cv::Size largest_other_;  ///< A picture may show only a part.
  int others_seen_ = 0;
  bool is_confirmed_ = false;
};

}  // namespace edgepipe::calibrate
