#pragma once

#include <map>
#include <vector>

#include "kernels/stream.hpp"
#include "stages/support/pen.hpp"

namespace edgepipe {

/// The ink of the words that labels have had, side by side in a plane of the device. Each is drawn
/// and uploaded when it first comes, since a detector's classes need not be known before.
class WordCache {
 public:
  static constexpr int kMostHeight = 256;

  struct Place {
    int column = 0;
    int width = 0;  ///< Zero if one frame has had more words than fit.
  };

  explicit WordCache(Pen pen) : pen_(std::move(pen)) {}

  const Pen& pen() const { return pen_; }
  PlaneShape shape() const { return {kColumns, pen_.height()}; }

  /// How far ink may reach past a word's own width, on each side.
  int overhang() const { return pen_.margin() / 2; }

  /// `ink` has that shape, and is the same for all frames.
  void begin_frame(const kernels::Stream& stream, const Plane& ink);

  Place place_of(const std::string& word);

 private:
  static constexpr int kColumns = 16384;

  Pen pen_;
  kernels::Stream stream_;
  Plane ink_;
  std::map<std::string, Place> places_;
  int used_ = 0;
};

}  // namespace edgepipe
