#include "sources/decoding/bitstream_tags.hpp"

#include "base/error.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/packing.hpp"
#include "media/gst/sender.hpp"

namespace edgepipe::gst {

GstVideoColorimetry bitstream_tags(const GstCaps* stream, GstBuffer* keyframe) {
  const std::string_view type = media_type(stream);
  if (type != "video/x-h264" && type != "video/x-h265") return {};
  GstVideoColorimetry tags{};
  try {
    Sender sender(std::chrono::seconds(10));
    sender.set_caps(without_tags(stream).get());
    set(sender.append({type == "video/x-h264" ? "avdec_h264" : "avdec_h265", kLibav}),
        "max-threads", 1);
    watch_caps(sender.append({"identity", kCore}), [&](const GstCaps* decoded) -> Ptr<GstCaps> {
      tags = stated_tags(decoded);
      return nullptr;
    });
    sender.start(std::nullopt);
    sender.push(pack_timed(Ptr<GstBuffer>(gst_buffer_copy(keyframe)), {}));
    sender.finish();
  } catch (const Error&) {
    return {};
  }
  return tags;
}

}  // namespace edgepipe::gst
