#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <gst/gst.h>

#include "media/codec.hpp"

namespace edgepipe {

/// An RTP packet's header, and what the start of its payload says if that is H.264 (RFC 6184) or
/// H.265 (RFC 7798).
class RtpPacket {
 public:
  /// Nothing if it is not RTP, or has no payload.
  static std::optional<RtpPacket> parse(std::string_view bytes);
  static std::optional<RtpPacket> parse(GstBuffer* buffer);

  bool has_marker = false;
  int payload_type = 0;
  std::uint16_t sequence = 0;
  std::uint32_t timestamp = 0;
  std::size_t payload_offset = 0;

  /// Nothing unless exactly one of them has payloads that begin like this.
  std::optional<VideoCodec> likely_codec() const;

  // These are false for several NAL units in one packet.
  bool has_slice(VideoCodec codec) const;
  bool has_key_slice(VideoCodec codec) const;

  /// Whether it begins a new picture, if a slice came before it.
  bool begins_picture(VideoCodec codec) const;

  bool is_fragment(VideoCodec codec) const;

 private:
  int unit_type(VideoCodec codec) const;

  std::array<std::uint8_t, 4> start_{};
};

}  // namespace edgepipe
