#include "media/containers/unindexed.hpp"

#include <bit>

namespace edgepipe {
namespace {

/// Nothing unless a tag of video starts there. Its length is repeated after it.
std::optional<std::int64_t> flv_time_at(const ByteFile& file, std::uint64_t at) {
  const std::uint64_t length = 11 + file.number(at + 1, 3);
  if (file.number(at + 8, 3) != 0 || file.number(at + length, 4) != length) return std::nullopt;
  return file.number(at + 7, 1) << 24U | file.number(at + 4, 3);
}

/// The time follows the cluster's size, and perhaps a checksum.
std::optional<std::int64_t> cluster_time_at(const ByteFile& file, std::uint64_t at) {
  at += 5 + std::countl_zero(static_cast<std::uint8_t>(file.number(at + 4, 1)));
  if (file.number(at, 2) == 0xbf84) at += 6;
  const std::uint64_t bytes = file.number(at, 2) - 0xe780;
  return bytes <= 6 ? std::optional(file.number(at + 2, bytes)) : std::nullopt;
}

}  // namespace

void add_index_entry_before(const FileReader& reader, AVStream& video, std::int64_t ticks) {
  constexpr std::uint64_t kWindow = 1 << 16;
  const bool is_flv = reader.is("flv");
  ticks -= av_rescale_q(20, {1, 1}, video.time_base);  // So that a keyframe follows in time.
  if ((!is_flv && !reader.is("matroska")) || ticks <= video.start_time) return;
  av_seek_frame(&reader.format(), video.index, video.start_time, 0);  // It reads any index.
  if (av_index_search_timestamp(&video, ticks, 0) >= 0) return;

  const ByteFile& file = reader.bytes();
  const std::string_view marker = is_flv ? "\x09" : "\x1f\x43\xb6\x75";
  for (std::uint64_t low = 0, high = file.size(); low + kWindow < high;) {
    const std::uint64_t middle = (low + high) / 2;
    std::uint64_t at = middle;
    std::optional<std::int64_t> time;
    for (std::uint64_t start = middle; start < high && !time; start += kWindow) {
      const std::string bytes = file.text(start, kWindow);
      for (std::size_t i = 0; !time && (i = bytes.find(marker, i)) != std::string::npos; ++i) {
        at = start + i;
        time = is_flv ? flv_time_at(file, at) : cluster_time_at(file, at);
      }
    }
    const bool is_before = time && *time <= ticks;
    if (is_before)
      av_add_index_entry(&video, static_cast<std::int64_t>(at), *time, 0, 0, AVINDEX_KEYFRAME);
    (is_before ? low : high) = middle;
  }
}

}  // namespace edgepipe
