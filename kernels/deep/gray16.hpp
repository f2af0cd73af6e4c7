#pragma once

#include "base/format.hpp"
#include "kernels/stream.hpp"

/// Gray of 16 bits, in planes of two bytes a pixel.
namespace edgepipe::kernels {

/// What is done to each sample once it is unpacked. The result stops at zero.
struct SampleChange {
  int shift_down = 0;
  int subtracted = 0;
};

/// From gray, gray16, gray16be or one of the packed formats, to gray16. From gray16be it swaps
/// bytes, and so is its own inverse.
void unpack_gray(const Stream& stream, const ConstPlane& source, PixelFormat pixels,
                 const Plane& target, SampleChange change = {});

/// The values that become 0 and 255.
struct Window {
  float low;
  float high;
};

struct WindowRule {
  static constexpr int kFromPicture = -1;

  int low = kFromPicture;
  int high = kFromPicture;
  float share = 1;  ///< How much of the way from the last frame's window to its own a frame goes.
};

/// Leaves out the darkest and the brightest 0.5% of a grid of samples, and all that are zero.
/// `window` starts as zeros, and holds the last frame's.
void follow_percentiles(const Stream& stream, const ConstPlane& source, const WindowRule& rule,
                        Window* window);

void apply_window(const Stream& stream, const ConstPlane& source, const Window* window,
                  const Plane& gray);

namespace cuda {
decltype(kernels::follow_percentiles) follow_percentiles;
}  // namespace cuda

}  // namespace edgepipe::kernels
