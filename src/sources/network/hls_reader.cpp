#include "sources/network/hls_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "sources/network/transport_stream.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kLargestPlaylist = 8'000'000;
constexpr std::size_t kLargestHlsSegment = 128'000'000;
constexpr Duration kLongestReloadDelay = std::chrono::seconds(1);

}  // namespace

HlsReader::HlsReader(HttpClient& client, std::string url, const std::string& start,
                     Clock::time_point deadline)
    : client_(client),
      url_(std::move(url)),
      playlist_(HlsPlaylist::parse(start + client.read_rest(kLargestPlaylist, deadline))),
      has_separate_sound_(playlist_.has_separate_sound) {
  if (!playlist_.best_variant.empty()) load(resolve_url(url_, playlist_.best_variant), deadline);
  const std::vector<HlsPlaylist::Segment>& segments = playlist_.segments;
  while (segments.empty()) {
    if (playlist_.has_ended || Clock::now() + kLongestReloadDelay > deadline)
      throw Error("its playlist has no segment");
    reload(deadline);
  }
  // Its last segments would be taken for the present, again and again.
  if (playlist_.has_ended && !playlist_.is_recording && segments.front().number > 1)
    throw Error("its stream has ended");
  is_live_ = !playlist_.has_ended;
  // One segment plays while the next is made, and another is in hand for when that is late.
  const std::size_t reserve = segments.size() > 1 && !segments.back().follows_break ? 2 : 1;
  const HlsPlaylist::Segment& first = segments[is_live_ ? segments.size() - reserve : 0];
  next_number_ = first.number;
  is_mp4_ = !first.header.reference.empty();
}

std::optional<std::string> HlsReader::next() {
  const std::vector<HlsPlaylist::Segment>& segments = playlist_.segments;
  while (segments.empty() || segments.back().number < next_number_) {
    if (playlist_.has_ended) return std::nullopt;
    reload(HttpClient::kNoDeadline);
  }
  const HlsPlaylist::Segment& segment =
      *std::ranges::lower_bound(segments, next_number_, {}, &HlsPlaylist::Segment::number);
  const bool is_first = !std::exchange(has_begun_, true);
  if (is_live_ && !is_first && (segment.follows_break || segment.number != next_number_))
    return std::nullopt;
  next_number_ = segment.number + 1;
  const std::string header = is_first && is_mp4_ ? fetch(segment.header) : "";
  std::string bytes = header + fetch(segment.media);
  if (is_first && !is_mp4_ && !bytes.starts_with(kTransportStreamSync))
    throw Error("its segments are neither MPEG-TS nor MP4; give the playlist of the video");
  return bytes;
}

void HlsReader::load(const std::string& url, Clock::time_point deadline) {
  url_ = client_.get(url).url;
  playlist_ = HlsPlaylist::parse(client_.read_rest(kLargestPlaylist, deadline));
}

void HlsReader::reload(Clock::time_point deadline) {
  client_.sleep(std::min(playlist_.target_duration / 4, kLongestReloadDelay));
  load(url_, deadline);
}

std::string HlsReader::fetch(const HlsPlaylist::Resource& resource) {
  try {
    client_.get(resolve_url(url_, resource.reference), resource.range);
    return client_.read_rest(kLargestHlsSegment, HttpClient::kNoDeadline);
  } catch (const Error& error) {
    throw Error(std::string("a segment of its playlist cannot be read: ") + error.what());
  }
}

}  // namespace edgepipe
