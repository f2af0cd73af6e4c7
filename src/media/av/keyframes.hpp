#pragma once

#include "media/av/library.hpp"
#include "media/packet.hpp"

/// What can be had from one keyframe of H.264 or H.265.
namespace edgepipe::av {

inline AVCodecID id_of(VideoCodec codec) {
  return codec == VideoCodec::h264 ? AV_CODEC_ID_H264 : AV_CODEC_ID_HEVC;
}

/// Its parameter sets, as a byte stream. Empty if it has none.
std::string headers_of(const Packet& keyframe);

/// By how many frames its stream says that it reorders them.
int reordering_of(const Packet& keyframe);

/// In host memory. Throws if it cannot be decoded.
Frame decode_keyframe(const Packet& keyframe);

/// Gives the latest headers to each keyframe that lacks them, so that a file can start there.
class HeaderRepeater {
 public:
  /// One that comes before any headers is then no keyframe.
  void complete(Packet& packet);

 private:
  std::string headers_;
};

}  // namespace edgepipe::av
