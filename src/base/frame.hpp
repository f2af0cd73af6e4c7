#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/format.hpp"
#include "base/plane.hpp"

namespace edgepipe {

/// A plane that stays valid, and unchanged, for as long as `owner` is held.
struct SharedPlane {
  ConstPlane view;
  std::shared_ptr<const void> owner;
  bool on_device = false;  ///< Between lanes: whether only kernels can reach it.
};

/// The planes of a picture that is yet to be drawn. They are the holder's while `owner` is held.
struct Canvas {
  std::vector<Plane> planes;
  std::shared_ptr<const void> owner;

  std::vector<SharedPlane> finished() const {
    std::vector<SharedPlane> shared;
    shared.reserve(planes.size());
    for (const Plane& plane : planes) shared.push_back({plane, owner});
    return shared;
  }
};

struct FrameTime {
  std::int64_t index = 0;            ///< Counts the source's frames from 0, dropped ones too.
  std::chrono::nanoseconds start{};  ///< From the source's first frame.
  std::chrono::nanoseconds duration{};
  std::chrono::steady_clock::time_point received{};  ///< When it came from the decoder.
  std::chrono::nanoseconds origin{};  ///< Where `start` counts from, on a file's own timeline.
  FieldOrder fields = FieldOrder::progressive;
  std::chrono::nanoseconds stamp{};  ///< By the camera's own clock, which its sound has too.
  double speed = 1;                  ///< Of a time-lapse: how many seconds go into one of `start`.
};

/// A picture on its way from a source or to an output. Copies share the pixels.
struct Frame {
  VideoFormat format;
  std::vector<SharedPlane> planes;  ///< None from a source that is not decoded.
  FrameTime time;
  std::uint64_t masks = 0;  ///< Equal for two frames if the same was hidden in them.
};

}  // namespace edgepipe
