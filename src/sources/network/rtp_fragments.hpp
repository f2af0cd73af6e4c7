#pragma once

#include "media/codec.hpp"
#include "media/gst/ptr.hpp"

namespace edgepipe {

/// Makes one RTP packet of the fragments of a NAL unit, as if any size could be sent. GStreamer's
/// costs go by the number of packets.
class FragmentJoiner {
 public:
  explicit FragmentJoiner(VideoCodec codec) : codec_(codec) {}

  /// Gives a packet of whole units, numbered anew; or null. A unit that lacks a fragment is left
  /// out.
  gst::Ptr<GstBuffer> take(std::string_view packet);

 private:
  gst::Ptr<GstBuffer> numbered(std::string_view packet);

  VideoCodec codec_;
  std::string joined_;  ///< Empty between units.
  std::uint16_t expected_ = 0;
  std::uint16_t number_ = 0;
};

}  // namespace edgepipe
