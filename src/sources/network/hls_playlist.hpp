#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace edgepipe {

/// What is needed of an HLS playlist (RFC 8216) to follow its video. The parts of low-latency
/// playlists are passed over, since the same video comes again as whole segments.
struct HlsPlaylist {
  struct Resource {
    std::string reference;   ///< As it is written.
    std::string range = {};  ///< "FIRST-LAST" in bytes, unless it is the whole.
  };

  struct Segment {
    std::int64_t number = 0;
    Resource media = {};
    Resource header = {};        ///< For fragmented MP4.
    bool follows_break = false;  ///< Whether its times or its format start anew.
  };

  /// Throws if it is none, or is encrypted.
  static HlsPlaylist parse(const std::string& text);
  static bool is_start(std::string_view bytes);

  // Of a playlist that lists others.
  std::string best_variant;
  bool has_separate_sound = false;

  std::vector<Segment> segments;  ///< Without those that are marked as gaps.
  Duration target_duration = std::chrono::seconds(1);
  bool is_recording = false;
  bool has_ended = false;
};

}  // namespace edgepipe
