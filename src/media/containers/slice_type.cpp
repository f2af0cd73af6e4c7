#include "media/containers/slice_type.hpp"

#include "media/av/keyframes.hpp"
#include "media/av/streams.hpp"
#include "media/containers/byte_file.hpp"

namespace edgepipe {
namespace {

/// Nothing if the unit is no slice.
std::optional<SliceType> type_of_unit(int first, int second, bool is_h264) {
  const int unit = is_h264 ? first % 32 : first / 2;
  if (is_h264 ? unit != 1 && unit != 5 : unit >= 32) return std::nullopt;
  if (!is_h264 && unit >= 16) return SliceType::intra;
  if (!is_h264) return unit == 8 || unit == 9 ? SliceType::skipped : SliceType::other;
  if (unit == 5) return SliceType::idr;
  // The first macroblock, and then a type of 2 or 7, or of 1 or 6.
  if (second / 16 == 0xb || second == 0x88) return SliceType::intra;
  return second / 16 == 0xa || second / 4 == 0x27 ? SliceType::bidirectional : SliceType::other;
}

}  // namespace

SliceType slice_type_of(const AVPacket& packet, const AVCodecParameters& codec) {
  const bool is_h264 = codec.codec_id == AV_CODEC_ID_H264;
  const std::string_view start_code{"\0\0\1", 3};
  std::string_view rest = av::bytes_at(packet.data, packet.size);
  const bool has_lengths = !av::is_byte_stream(codec);
  // The headers are padded, so this is within them.
  const std::size_t prefix = has_lengths ? codec.extradata[is_h264 ? 4 : 21] % 4 + 1 : 3;
  if (!has_lengths && rest.find(start_code) == std::string_view::npos) return SliceType::garbled;
  while (rest.size() >= prefix + 2) {
    const std::size_t length = has_lengths ? number_of(rest.substr(0, prefix)) : 0;
    if (has_lengths && (length == 0 || length > rest.size() - prefix)) return SliceType::garbled;
    const std::size_t at = has_lengths ? 0 : rest.find(start_code);
    if (at > rest.size() - prefix - 2) break;
    rest.remove_prefix(at + prefix);
    const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(rest[i]); };
    if (const std::optional type = type_of_unit(byte(0), byte(1), is_h264)) return *type;
    rest.remove_prefix(length);
  }
  return SliceType::other;
}

SliceType slice_type_of(GstBuffer* frame, VideoCodec codec) {
  AVCodecParameters stream{};
  stream.codec_id = av::id_of(codec);
  return slice_type_of(*av::packet_of(frame), stream);
}

}  // namespace edgepipe
