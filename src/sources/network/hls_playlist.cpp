#include "sources/network/hls_playlist.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"

namespace edgepipe {
namespace {

/// The digits at its start; 0 if there are none. Sums of these cannot overflow.
std::int64_t playlist_number(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::clamp<std::int64_t>(number, 0, std::int64_t{1} << 60);
}

/// In NAME=VALUE,NAME="VALUE". Empty if it is not there.
std::string playlist_attribute(std::string_view list, const std::string& name) {
  while (list.find('=') != std::string_view::npos) {
    list.remove_prefix(list.find_first_not_of(", "));
    const bool is_wanted = list.starts_with(name + '=');
    list.remove_prefix(list.find('=') + 1);
    const bool is_quoted = list.starts_with('"');
    if (is_quoted) list.remove_prefix(1);
    const std::string_view value = list.substr(0, list.find(is_quoted ? '"' : ','));
    if (is_wanted) return std::string(value);
    list.remove_prefix(std::min(value.size() + 1, list.size()));
  }
  return "";
}

class PlaylistParser {
 public:
  void read_tag(const std::string& tag, const std::string& value) {
    const auto attribute = [&](const char* name) { return playlist_attribute(value, name); };
    if (tag == "#EXT-X-STREAM-INF") {
      variant_ = {!attribute("RESOLUTION").empty(), playlist_number(attribute("BANDWIDTH"))};
    } else if (tag == "#EXT-X-MEDIA" && attribute("TYPE") == "AUDIO") {
      playlist.has_separate_sound = true;
    } else if (tag == "#EXT-X-TARGETDURATION") {
      playlist.target_duration =
          std::chrono::seconds(std::clamp<std::int64_t>(playlist_number(value), 1, 3600));
    } else if (tag == "#EXT-X-MEDIA-SEQUENCE") {
      next_.number = playlist_number(value);
    } else if (tag == "#EXT-X-MAP") {
      next_.header = {attribute("URI"), range_of(attribute("BYTERANGE"))};
    } else if (tag == "#EXT-X-BYTERANGE") {
      next_.media.range = range_of(value);
    } else if (tag == "#EXT-X-DISCONTINUITY") {
      next_.follows_break = true;
    } else if (tag == "#EXT-X-GAP") {
      is_gap_ = true;
    } else if (tag == "#EXT-X-PLAYLIST-TYPE") {
      playlist.is_recording = value == "VOD";
    } else if (tag == "#EXT-X-ENDLIST") {
      playlist.has_ended = true;
    } else if (tag == "#EXT-X-KEY" && attribute("METHOD") != "NONE") {
      throw Error(
          "its segments are encrypted, which is not supported; have the server use https:// "
          "instead");
    }
  }

  void read_reference(const std::string& line) {
    if (const std::optional variant = std::exchange(variant_, std::nullopt)) {
      if (variant > best_) playlist.best_variant = line;
      best_ = std::max(best_, variant);
      return;
    }
    next_.media.reference = line;
    if (!std::exchange(is_gap_, false)) {
      playlist.segments.push_back(next_);
      next_.follows_break = false;
    }
    next_.media = {};
    ++next_.number;
  }

  HlsPlaylist playlist;

 private:
  /// LENGTH@OFFSET. Without an offset, it follows the one before.
  std::string range_of(const std::string& text) {
    if (text.empty()) return "";
    const std::size_t at = text.find('@');
    const std::int64_t first =
        at != std::string::npos ? playlist_number(text.substr(at + 1)) : range_end_;
    range_end_ = std::min(first + playlist_number(text), std::int64_t{1} << 60);
    return fmt::format("{}-{}", first, range_end_ - 1);
  }

  using Rank = std::pair<bool, std::int64_t>;  ///< Whether it has a picture, and its bit rate.

  HlsPlaylist::Segment next_;
  std::optional<Rank> variant_;
  std::optional<Rank> best_;
  std::int64_t range_end_ = 0;
  bool is_gap_ = false;
};

}  // namespace

bool HlsPlaylist::is_start(std::string_view bytes) {
  return bytes.starts_with("#EXTM3U") || bytes.starts_with("\xef\xbb\xbf#EXTM3U");
}

HlsPlaylist HlsPlaylist::parse(const std::string& text) {
  if (!is_start(text)) throw Error("what should be its playlist is something else");
  PlaylistParser parser;
  std::istringstream lines(text.substr(text.find('#')));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    const std::size_t colon = line.find(':');
    if (line.starts_with('#')) {
      parser.read_tag(line.substr(0, colon),
                      colon != std::string::npos ? line.substr(colon + 1) : "");
    } else {
      parser.read_reference(line);
    }
  }
  return std::move(parser.playlist);
}

}  // namespace edgepipe
