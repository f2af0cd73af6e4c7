#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "media/gst/pipeline.hpp"

namespace edgepipe {

/// Keeps the pauses of an MPEG-TS file. tsdemux (as of 1.22) shortens each to half a second, which
/// doubles the speed of a video with one frame a second. The stamps that it reads are compared with
/// those that it gives, and what it has taken out is put back.
///
/// Both functions are called on the demuxer's thread. It must outlive the streaming.
class TransportTimes {
 public:
  /// Any other element than tsdemux is left alone.
  void watch(GstElement* element);

  void observe(GstMessage* message);

 private:
  /// In nanoseconds, like the next.
  struct Stamps {
    std::int64_t shown;
    std::int64_t decoded;
  };

  struct Shift {
    std::int64_t by_demuxer;  ///< A stamp as it was read, less the same as it is given.
    std::int64_t last_decoded;
    std::int64_t restored = 0;
  };

  struct Track {
    std::deque<Stamps> stamps_read;
    std::optional<std::int64_t> next_decoded;  ///< It is told first, if it differs.
    std::optional<Shift> shift;
  };

  void restore(unsigned id, GstBuffer* packet);

  std::map<unsigned, Track> tracks_;
  std::optional<Shift> latest_;
};

}  // namespace edgepipe
