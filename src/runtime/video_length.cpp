#include "runtime/video_length.hpp"

#include <algorithm>

namespace edgepipe {

void VideoLength::note(const FrameTime& frame) {
  const std::scoped_lock lock(mutex_);
  if (has_ended_) return;
  latest_start_ = frame.start;
  latest_end_ = frame.start + std::max<Duration>(frame.duration, 2 * kTimeRounding);
  changed_.notify_all();
}

void VideoLength::note_end() {
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
  changed_.notify_all();
}

Duration VideoLength::up_to(Duration time) const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_ended_ || latest_start_ >= time; });
  Duration end = latest_end_;
  lock.unlock();
  const Duration asked = from_seconds(to_seconds(time) * speed_);
  for (const std::shared_ptr<const VideoLength>& input : inputs_) {
    const Duration reached = input->up_to(asked);
    if (reached == asked) return time;
    end = std::max(end, from_seconds(to_seconds(reached) / speed_));
  }
  return std::min(time, end);
}

bool VideoLength::goes_past(Duration time) const {
  const Duration later = time + kTimeRounding + Duration(1);
  return up_to(later) == later;
}

}  // namespace edgepipe
