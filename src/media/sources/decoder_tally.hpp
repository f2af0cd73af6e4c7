#pragma once

#include <atomic>

#include "media/gst/pipeline.hpp"

namespace edgepipe {

/// Watches what goes into a file's decoder and what comes out. It must outlive the streaming.
///
/// A clip that was trimmed between two frames starts with a part of the earlier one. This drops
/// that, as FFmpeg does.
class DecoderTally {
 public:
  void watch(GstElement* decoder);

  /// Decoders skip what is damaged without a word. Zero where a packet need not be a frame.
  std::int64_t missing_frames() const {
    return is_one_to_one_ ? std::max<std::int64_t>(owed_, 0) : 0;
  }

 private:
  void on_input(GstElement* decoder, GstPadProbeInfo* info);

  std::atomic<GstClockTime> segment_start_ = 0;
  std::atomic<GstClockTime> segment_stop_ = GST_CLOCK_TIME_NONE;
  std::atomic<bool> had_earlier_frame_ = false;
  std::atomic<bool> had_frame_at_start_ = false;
  std::atomic<bool> is_one_to_one_ = false;
  std::atomic<std::int64_t> owed_ = 0;
};

}  // namespace edgepipe
