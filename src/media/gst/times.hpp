#pragma once

#include <optional>

#include <gst/gst.h>

#include "base/time.hpp"

namespace edgepipe::gst {

inline std::optional<Duration> valid(GstClockTime time) {
  if (time == GST_CLOCK_TIME_NONE) return std::nullopt;
  return Duration(time);
}

/// A buffer's stamp in the terms of seeks and durations. It is negative for one that only prepares
/// the decoder.
inline std::optional<Duration> stream_time(GstSample* sample) {
  const GstSegment* segment = gst_sample_get_segment(sample);
  const GstClockTime stamp = gst_sample_get_buffer(sample)->pts;
  if (stamp == GST_CLOCK_TIME_NONE || segment->format != GST_FORMAT_TIME) return std::nullopt;
  guint64 magnitude = 0;
  const int sign = gst_segment_to_stream_time_full(segment, GST_FORMAT_TIME, stamp, &magnitude);
  if (sign == 0) return std::nullopt;
  return Duration(sign * static_cast<std::int64_t>(magnitude));
}

/// To the keyframe before this stream time. Returns false if the pipeline refuses.
inline bool seek_before(GstElement* pipeline, Duration time) {
  const int flags = GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_BEFORE;
  return gst_element_seek_simple(pipeline, GST_FORMAT_TIME, static_cast<GstSeekFlags>(flags),
                                 time.count()) != FALSE;
}

}  // namespace edgepipe::gst
