#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "base/frame.hpp"
#include "base/time.hpp"

namespace edgepipe {

/// Containers round their times to a millisecond.
inline constexpr std::chrono::microseconds kTimeRounding{1100};

/// How long a file's video is, as its frames show; the length that it states may be wrong. A frame
/// of a slow rate is handed on before that is known, so whoever repeats or writes it asks here.
/// Safe to use from several threads.
class VideoLength {
 public:
  using Inputs = std::vector<std::shared_ptr<const VideoLength>>;

  /// A source's, which its lane tells of each frame and of the end.
  VideoLength() = default;

  /// That of the longest input, played at this speed.
  VideoLength(Inputs inputs, double speed)
      : inputs_(std::move(inputs)), speed_(speed), has_ended_(true) {}

  void note(const FrameTime& frame);
  void note_end();

  /// That time, or the end if it is earlier. Waits until the source has come so far.
  Duration up_to(Duration time) const;

  /// Whether a frame is due at that time. Waits likewise.
  bool goes_past(Duration time) const;

 private:
  Inputs inputs_;
  double speed_ = 1;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  Duration latest_start_{};
  Duration latest_end_{};
  bool has_ended_ = false;
};

}  // namespace edgepipe
