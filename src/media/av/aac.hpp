#pragma once

#include <span>

#include "media/av/library.hpp"
#include "media/packet.hpp"

/// The one form that all cameras' sound is given: AAC at 48 kHz, in one channel. So a track can be
/// declared before there is any sound, and goes on whatever a camera is set to.
namespace edgepipe::av {

inline constexpr int kAacRate = 48'000;
inline constexpr int kAacFrame = 1024;  ///< In samples.
inline constexpr Duration kAacFrameTime{std::int64_t{kAacFrame} * std::nano::den / kAacRate};

const AVCodecParameters& aac_parameters();
gst::Ptr<GstCaps> aac_caps();
bool is_camera_sound(const AVCodecParameters& codec);
const std::shared_ptr<GstBuffer>& silent_aac();

class AacEncoder {
 public:
  AacEncoder();

  /// Takes one frame, which begins at that sample. It gives each a frame or two later.
  std::optional<SoundPacket> encode(std::span<const float, kAacFrame> samples, std::int64_t first);

 private:
  Ptr<AVCodecContext> encoder_;
};

}  // namespace edgepipe::av
