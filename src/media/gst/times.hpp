#pragma once

#include <optional>

#include <gst/gst.h>

#include "base/time.hpp"

namespace edgepipe::gst {

inline std::optional<Duration> valid(GstClockTime time) {
  if (time == GST_CLOCK_TIME_NONE) return std::nullopt;
  return Duration(time);
}

}  // namespace edgepipe::gst
