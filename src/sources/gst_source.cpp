#include <gst/base/gstbasesrc.h>

#include "base/text.hpp"
#include "media/gst/caps.hpp"
#include "sources/decoding/decoder_bin.hpp"
#include "sources/source_queue.hpp"

namespace edgepipe {
namespace {

/// A decoder bin takes anything, so a source with a choice would give the first format on its own
/// list, which for most is not one that kernels take.
void prefer_our_formats(GstElement* described) {
  gst::add_probe(described, "src", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                 [](GstPadProbeInfo* info) {
                   GstQuery* query = gst_pad_probe_info_get_query(info);
                   GstCaps* offered = nullptr;
                   if (query->type == GST_QUERY_CAPS) gst_query_parse_caps(query, &offered);
                   if (offered == nullptr) return GST_PAD_PROBE_OK;
                   GstCaps* ours =
                       gst_caps_intersect_full(gst::supported_caps(PixelFormat::nv12).get(),
                                               offered, GST_CAPS_INTERSECT_FIRST);
                   const gst::Ptr<GstCaps> answer(gst_caps_merge(ours, gst_caps_ref(offered)));
                   gst_query_set_caps_result(query, answer.get());
                   return GST_PAD_PROBE_HANDLED;
                 });
}

/// Whether the frames come over a network with nothing that says when they were taken.
bool is_untimed_stream(GstElement* pipeline, GstSample* first) {
  struct Found {
    bool endless_bytes = false;
    bool multipart = false;
    bool container = false;
  } found;
  const auto look_at = [](const GValue* item, gpointer so_far) {
    auto* element = static_cast<GstElement*>(g_value_get_object(item));
    GstElementFactory* factory = gst_element_get_factory(element);
    if (factory == nullptr) return;
    const std::string_view kind =
        gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS);
    const bool is_multipart = std::string_view(GST_OBJECT_NAME(factory)) == "multipartdemux";
    auto& [endless_bytes, multipart, container] = *static_cast<Found*>(so_far);
    if (kind.find("Demux") != std::string_view::npos) (is_multipart ? multipart : container) = true;
    if (!GST_IS_BASE_SRC(element) || kind.find("Network") == std::string_view::npos) return;
    GST_OBJECT_LOCK(element);
    const GstSegment& segment = GST_BASE_SRC(element)->segment;
    endless_bytes = segment.format == GST_FORMAT_BYTES && segment.duration == GST_CLOCK_TIME_NONE;
    GST_OBJECT_UNLOCK(element);
  };
  GstIterator* elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
  gst_iterator_foreach(elements, look_at, &found);
  gst_iterator_free(elements);
  // Parsers of JPEG make a rate up.
  const Fraction rate = gst::format_of(gst_sample_get_caps(first), {}).frame_rate;
  return found.endless_bytes && !found.container && (found.multipart || rate.value() <= 1);
}

class DescribedBin final : public DecoderBin {
 public:
  explicit DescribedBin(const BinContext& context) : DecoderBin(context) {
    GstElement* described = context.pipeline.add_described(spec().location, GST_PAD_SRC);
    prefer_our_formats(described);
    take_mosaics_as_gray();
    gst::Pipeline::link({described, decodebin()});
  }

  FrameMetadata metadata_of(const GstBuffer& frame) const override {
    FrameMetadata metadata = DecoderBin::metadata_of(frame);
    const std::scoped_lock lock(mosaic_mutex_);
    metadata.raw = mosaic_;
    return metadata;
  }

  bool prepare(Duration /*timeout*/) override {
    if (context().pipeline.pause()) context().queue.make_live();
    return false;
  }

  bool lacks_times(GstSample* first) const override {
    return is_untimed_stream(context().pipeline.element(), first);
  }

 private:
  /// GStreamer's names for them are those of "rggb" and, from 1.24, "rggb12le".
  void take_mosaics_as_gray() {
    gst::watch_caps(decodebin(), [this](const GstCaps* caps) -> gst::Ptr<GstCaps> {
      const char* format = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
      const std::string name = format != nullptr ? format : "";
      if (gst::media_type(caps) != "video/x-bayer" ||
          std::ranges::count(kNames<Bayer>, name.substr(0, 4)) == 0)
        return nullptr;
      VideoFormat mosaic{PixelFormat::gray, gst::size_of(caps).width};
      mosaic.sensor.bayer = named<Bayer>(name.substr(0, 4));
      if (name.size() > 4) {
        mosaic.pixels = name.ends_with("be") ? PixelFormat::gray16be : PixelFormat::gray16;
        mosaic.sensor.bits = std::stoi(name.substr(4));
      }
      gst::Ptr<GstCaps> gray(gst_caps_copy(caps));
      gst_structure_set_name(gst_caps_get_structure(gray.get(), 0), "video/x-raw");
      gst_caps_set_simple(gray.get(), "format", G_TYPE_STRING,
                          gst_video_format_to_string(gst::video_format_of(mosaic.pixels)), nullptr);
      const std::scoped_lock lock(mosaic_mutex_);
      mosaic_ = mosaic;
      return gray;
    });
    // Those downstream could not tell the size of such a buffer.
    gst::add_probe(
        decodebin(), "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, [this](GstPadProbeInfo* info) {
          const std::scoped_lock lock(mosaic_mutex_);
          return mosaic_ && gst_pad_probe_info_get_query(info)->type == GST_QUERY_ALLOCATION
                     ? GST_PAD_PROBE_DROP
                     : GST_PAD_PROBE_OK;
        });
  }

  mutable std::mutex mosaic_mutex_;
  std::optional<VideoFormat> mosaic_;
};

struct DescribedSettings final : SourceSettings {
  std::unique_ptr<SourceBin> add_bin(const BinContext& context) const override {
    return std::make_unique<DescribedBin>(context);
  }

  void check(const SourceSpec& spec) const override {
    gst::check_description(spec.location, GST_PAD_SRC);
  }
};

std::unique_ptr<SourceSettings> configure_described(const SourceEntry& entry, SourceSpec& spec) {
  spec.identity = spec.location = entry.uri.description();
  spec.shown_uri = label_of_description(spec.location);
  return std::make_unique<DescribedSettings>();
}

const SourceRegistration kDescribedSource({
    .rank = 100,
    .schemes = {"gst://"},
    .parameters = joined(timeout_parameters(), {kRealtimeKey, kLoopKey, kDecoderKey}),
    .configure = configure_described,
    .is_described = true,
});

}  // namespace
}  // namespace edgepipe
