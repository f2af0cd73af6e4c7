#pragma once

#include <optional>
#include <string>

#include "sources/network/hls_playlist.hpp"
#include "sources/network/http_client.hpp"

namespace edgepipe {

/// Follows an HLS playlist's best variant: a live one from near its end, and any other from its
/// start.
class HlsReader {
 public:
  /// The client has begun to get the playlist from `url`, and `start` is what has been read of it.
  /// Waits until it has a segment, but not past the deadline.
  HlsReader(HttpClient& client, std::string url, const std::string& start,
            Clock::time_point deadline);

  bool is_live() const { return is_live_; }
  bool is_mp4() const { return is_mp4_; }
  bool has_separate_sound() const { return has_separate_sound_; }

  /// Waits for the next segment. The first begins with the stream's header. Nothing at the end, and
  /// where a live stream cannot be carried on with the same demuxer.
  std::optional<std::string> next();

 private:
  void load(const std::string& url, Clock::time_point deadline);
  void reload(Clock::time_point deadline);
  std::string fetch(const HlsPlaylist::Resource& resource);

  HttpClient& client_;
  std::string url_;
  HlsPlaylist playlist_;
  std::int64_t next_number_ = 0;
  bool has_begun_ = false;
  bool is_live_ = false;
  bool is_mp4_ = false;
  bool has_separate_sound_ = false;
};

}  // namespace edgepipe
