#include "base/error.hpp"
#include "media/av/streams.hpp"
#include "media/gst/caps.hpp"
#include "sources/files/video_feed.hpp"

namespace edgepipe {

std::unique_ptr<Feed> add_file_feed(const FeedSite& site) {
  if (!site.spec.is_sequence) {
    if (auto y4m = add_y4m_feed(site)) return y4m;
  }
  if (auto pictures = add_picture_feed(site)) return pictures;
  auto demuxer = std::make_unique<Demuxer>(site.spec.path, AVMEDIA_TYPE_VIDEO, 0, site.closing);
  const gst::Ptr<GstCaps> caps = av::caps_of(demuxer->track());
  if (caps && (gst::media_type(caps.get()).starts_with("video/x-h26") ||
               site.decoders.has_hardware_for(caps.get())))
    return add_gstreamer_video_feed(site, std::move(demuxer));
  if (site.decoders.allowed() == CodecChoice::hardware) throw Error(kNoHardwareDecoder);
  return add_libav_video_feed(site, std::move(demuxer));
}

}  // namespace edgepipe
