#pragma once

#include <string>
#include <vector>

#include "calibrate/chessboard.hpp"

/// Sightings of the board: how they differ, and which are worth keeping.
namespace edgepipe::calibrate {

struct BoardView {
  std::string label;  ///< "left01.jpg", or "board.mp4 at 3.2 s".
  Corners corners;
  double smear = 0;  ///< Of a video's frame: its blur and its movement, in pixels.
};

/// Views of one board, in pictures of one size.
struct ViewSet {
  cv::Size board;
  cv::Size picture = {};
  std::vector<BoardView> views = {};

  int count() const { return static_cast<int>(views.size()); }
  double diagonal() const;

  /// How far apart the board's outer corners are, as a share of the picture's diagonal.
  double difference(const Corners& first, const Corners& second) const;

  /// Adds a view that is unlike all others, and then returns true. A view that is like just one
  /// takes its place if it is less smeared.
  bool offer(BoardView view);

  /// Returns how many were far more smeared than most.
  int drop_smeared();

  /// Drops the more smeared of the two views that are most alike, until this many are left.
  void thin_to(int most);

  /// The share of the picture that the board has been in.
  double coverage() const;

  /// Of "left", "right", "top" and "bottom", those that no corner has come near.
  std::vector<std::string> unreached_edges() const;

  /// Whether the board has been most of the way from the picture's middle to one of its corners.
  bool reaches_corners() const;
};

}  // namespace edgepipe::calibrate
