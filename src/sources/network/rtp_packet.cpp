#include "sources/network/rtp_packet.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kRtpHeaderBytes = 12;
constexpr int kH264Aggregate = 24;
constexpr int kH264Fragment = 28;
constexpr int kH265Aggregate = 48;
constexpr int kH265Fragment = 49;

bool is_within(int value, int first, int last) { return value >= first && value <= last; }

}  // namespace

std::optional<RtpPacket> RtpPacket::parse(std::string_view bytes) {
  const auto byte = [&](std::size_t at) -> std::uint8_t {
    return at < bytes.size() ? static_cast<std::uint8_t>(bytes[at]) : 0;
  };
  std::size_t payload = kRtpHeaderBytes + 4 * (byte(0) & 15);
  if ((byte(0) & 0x10) != 0) payload += 4 + 4 * (256 * byte(payload + 2) + byte(payload + 3));
  if (byte(0) >> 6 != 2 || payload >= bytes.size()) return std::nullopt;
  RtpPacket packet;
  packet.has_marker = byte(1) >> 7 != 0;
  packet.payload_type = byte(1) & 0x7f;
  packet.sequence = GST_READ_UINT16_BE(&bytes[2]);
  packet.payload_offset = payload;
  packet.timestamp = GST_READ_UINT32_BE(&bytes[4]);
  for (std::uint8_t& first : packet.start_) first = byte(payload++);
  return packet;
}

std::optional<RtpPacket> RtpPacket::parse(GstBuffer* buffer) {
  GstMapInfo mapped{};
  if (gst_buffer_map(buffer, &mapped, GST_MAP_READ) == FALSE) return std::nullopt;
  const std::optional packet = parse({reinterpret_cast<const char*>(mapped.data), mapped.size});
  gst_buffer_unmap(buffer, &mapped);
  return packet;
}

std::optional<VideoCodec> RtpPacket::likely_codec() const {
  if (start_[0] >> 7 != 0) return std::nullopt;
  const int as_h264 = start_[0] & 31;
  const bool is_unreferenced = start_[0] >> 5 == 0;
  const bool fits_h264 = as_h264 == 1 || as_h264 == 5 || is_within(as_h264, 7, 9) ||
                         (as_h264 == 6 && is_unreferenced) || as_h264 == kH264Aggregate ||
                         as_h264 == kH264Fragment;
  // The rest of its header is the layer, which is 0, and the temporal layer, from 1 to 7.
  const int as_h265 = start_[0] >> 1;
  const bool fits_h265 =
      (start_[0] & 1) == 0 && is_within(start_[1], 1, 7) &&
      (as_h265 <= 9 || is_within(as_h265, 16, 21) || is_within(as_h265, 32, 40) ||
       is_within(as_h265, kH265Aggregate, kH265Fragment));
  if (fits_h264 == fits_h265) return std::nullopt;
  return fits_h264 ? VideoCodec::h264 : VideoCodec::h265;
}

bool RtpPacket::is_fragment(VideoCodec codec) const {
  return codec == VideoCodec::h264 ? (start_[0] & 31) == kH264Fragment
                                   : start_[0] >> 1 == kH265Fragment;
}

int RtpPacket::unit_type(VideoCodec codec) const {
  if (codec == VideoCodec::h264) return start_[is_fragment(codec) ? 1 : 0] & 31;
  return is_fragment(codec) ? start_[2] & 63 : start_[0] >> 1;
}

bool RtpPacket::has_slice(VideoCodec codec) const {
  return codec == VideoCodec::h264 ? is_within(unit_type(codec), 1, 5) : unit_type(codec) < 32;
}

bool RtpPacket::has_key_slice(VideoCodec codec) const {
  return codec == VideoCodec::h264 ? unit_type(codec) == 5 : is_within(unit_type(codec), 16, 21);
}

bool RtpPacket::begins_picture(VideoCodec codec) const {
  const bool is_h264 = codec == VideoCodec::h264;
  const int type = unit_type(codec);
  // Parameter sets, a delimiter and SEI come before a picture's slices.
  if (!has_slice(codec))
    return is_h264 ? is_within(type, 6, 9) : is_within(type, 32, 35) || type == 39;
  // In both, a picture's first slice begins with a 1.
  const std::size_t header = is_h264 ? 1 : 2;
  return start_[header + (is_fragment(codec) ? 1 : 0)] >> 7 != 0;
}

}  // namespace edgepipe
