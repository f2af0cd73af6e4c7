#include "sources/network/rtp_fragments.hpp"

#include <utility>

#include <arpa/inet.h>

#include "sources/network/rtp_packet.hpp"

namespace edgepipe {

gst::Ptr<GstBuffer> FragmentJoiner::take(std::string_view packet) {
  constexpr std::size_t kLargestUnit = 32 << 20;
  const std::optional header = RtpPacket::parse(packet);
  if (!header) return nullptr;
  if (std::exchange(expected_, header->sequence + 1) != header->sequence) joined_.clear();
  if (!header->is_fragment(codec_)) {
    joined_.clear();
    return numbered(packet);
  }
  const std::size_t unit_header = codec_ == VideoCodec::h264 ? 1 : 2;
  const std::size_t data = header->payload_offset + unit_header + 1;
  const bool is_padded = (packet[0] & 0x20) != 0;
  const std::size_t padding = is_padded ? static_cast<std::uint8_t>(packet.back()) : 0;
  if (data + padding > packet.size()) return nullptr;
  const auto flags = static_cast<std::uint8_t>(packet[data - 1]);
  if ((flags & 0x80) != 0) {
    joined_ = packet.substr(0, data - 1);
    joined_[0] &= ~0x20;
    char& type = joined_[header->payload_offset];
    type = static_cast<char>(codec_ == VideoCodec::h264 ? (type & 0xe0) | (flags & 0x1f)
                                                        : (type & 0x81) | (flags & 0x3f) << 1);
  }
  if (joined_.size() > kLargestUnit) joined_.clear();
  if (joined_.empty()) return nullptr;
  joined_ += packet.substr(data, packet.size() - data - padding);
  if ((flags & 0x40) == 0) return nullptr;
  joined_[1] = packet[1];  // For its marker.
  gst::Ptr<GstBuffer> whole = numbered(joined_);
  joined_.clear();
  return whole;
}

gst::Ptr<GstBuffer> FragmentJoiner::numbered(std::string_view packet) {
  gst::Ptr<GstBuffer> buffer(gst_buffer_new_memdup(packet.data(), packet.size()));
  const std::uint16_t number = htons(++number_);
  gst_buffer_fill(buffer.get(), 2, &number, sizeof number);
  return buffer;
}

}  // namespace edgepipe
