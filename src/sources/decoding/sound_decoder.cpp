#include "sources/decoding/sound_decoder.hpp"

#include <fmt/core.h>
#include <gst/app/gstappsink.h>
#include <gst/app/gstappsrc.h>

#include "media/gst/caps.hpp"
#include "sources/source_tap.hpp"

namespace edgepipe {

SoundDecoder::SoundDecoder(const BinContext& context, GstPad* pad)
    : spec_(context.spec),
      media_(context.media),
      is_rtp_(gst::media_type(gst::caps_of(pad).get()) == "application/x-rtp") {
  GstElement* source = pipeline_.add({"appsrc", gst::kBase});
  GstElement* decoder = pipeline_.add({"decodebin", gst::kBase});
  GstElement* converter = pipeline_.add({"audioconvert", gst::kBase});
  GstElement* sink = pipeline_.add({"appsink", gst::kBase});
  gst::set(source, "format", "time");
  gst::set(source, "max-bytes", 4'000'000);
  gst::set(source, "leaky-type", "downstream");
  gst::set(sink, "caps", "audio/x-raw, format=F32LE, channels=1, layout=interleaved");
  gst::set(sink, "sync", "false");
  gst::set(sink, "async", "false");
  gst::Pipeline::link({source, decoder});
  gst::Pipeline::link({converter, sink});
  gst::connect<void, GstPad*>(decoder, "pad-added",
                              [=](GstPad* /*decoded*/) { gst_element_link(decoder, converter); });
  GstAppSinkCallbacks callbacks{};
  callbacks.new_sample = [](GstAppSink* from, gpointer self) {
    const gst::Ptr<GstSample> sample(gst_app_sink_pull_sample(from));
    if (sample) static_cast<SoundDecoder*>(self)->take(sample.get());
    return GST_FLOW_OK;
  };
  gst_app_sink_set_callbacks(GST_APP_SINK(sink), &callbacks, this, nullptr);
  pipeline_.play();

  gst::add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [this, pad, source](GstPadProbeInfo* info) {
    const gst::Ptr<GstBuffer> buffer(gst_buffer_ref(gst_pad_probe_info_get_buffer(info)));
    if (!has_failed_) {
      gst_app_src_push_sample(GST_APP_SRC(source),
                              gst::sample_of(buffer, gst::caps_of(pad).get()).get());
    }
    return GST_PAD_PROBE_DROP;
  });
}

void SoundDecoder::take(GstSample* sample) const {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  const std::optional stamp = gst::valid(buffer->pts);
  int rate = 0;
  gst_structure_get_int(gst_caps_get_structure(gst_sample_get_caps(sample), 0), "rate", &rate);
  std::vector<float> samples(gst_buffer_get_size(buffer) / sizeof(float));
  gst_buffer_extract(buffer, 0, samples.data(), samples.size() * sizeof(float));
  if (stamp && rate > 0) media_.tap->take_sound({samples, rate, *stamp, Clock::now(), is_rtp_});
}

void SoundDecoder::on_message(GstMessage* message) {
  if (message->type != GST_MESSAGE_ERROR || has_failed_.exchange(true)) return;
  media_.warn(spec_.label(),
              fmt::format("its sound cannot be decoded; choose AAC or G.711 in its settings ({})",
                          gst::error_of(message).error->message));
}

}  // namespace edgepipe
