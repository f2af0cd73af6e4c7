#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/format.hpp"
#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// What `mark_motion` says of a cell. As gray levels, they make a picture.
inline constexpr std::uint8_t kAsBackground = 0;
inline constexpr std::uint8_t kUnlikeBackground = 96;
inline constexpr std::uint8_t kMoving = 255;  ///< That too, and it has changed just now.

struct MotionSettings {
  float least_change = 10;  ///< In levels. Noise raises it.
  LumaRange range;
};

/// The planes that `mark_motion` keeps from frame to frame. They start as zeros, and their rows on
/// multiples of 16 bytes.
std::vector<PlaneShape> motion_memory(const PlaneShape& cells);

/// Compares a small copy of a frame's luma with the background, allowing for a change of light, and
/// learns from it.
void mark_motion(const Stream& stream, const ConstPlane& cells, const Plane& marks,
                 std::int64_t microseconds, const MotionSettings& settings,
                 std::span<const Plane> memory);

}  // namespace edgepipe::kernels
