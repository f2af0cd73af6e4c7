#include "sources/network/network_feed.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

/// Several seconds of most streams. Only a decoder that cannot keep up ever fills it.
constexpr int kDecoderBacklog = 4096;
constexpr const char* kReceiverMark = "edgepipe-receiver";

}  // namespace

NetworkFeed::NetworkFeed(const FeedSite& site, const gst::Factory& receiver)
    : spec_(site.spec),
      context_(site.context),
      receiver_(site.pipeline.add(receiver)),
      queue_(site.pipeline.add({"queue", gst::kCore})),
      decoding_(add_decoder_feed(site, queue_)) {
  g_object_set_data(G_OBJECT(receiver_), kReceiverMark, receiver_);
  gst::set(queue_, "leaky", "downstream");
  gst::set(queue_, "max-size-buffers", kDecoderBacklog);
  gst::set(queue_, "max-size-bytes", 0);
  gst::set(queue_, "max-size-time", 0);
  // For the answer, the receiver would stand still until the queue is empty.
  gst::add_probe(queue_, "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                 [](GstPadProbeInfo* info) {
                   return gst_pad_probe_info_get_query(info)->type == GST_QUERY_ALLOCATION
                              ? GST_PAD_PROBE_DROP
                              : GST_PAD_PROBE_OK;
                 });
}

bool NetworkFeed::is_receiver(GstObject* object) {
  return g_object_get_data(G_OBJECT(object), kReceiverMark) != nullptr;
}

GstElement* NetworkFeed::decoder_bin() const {
  const gst::Ptr<GstPad> exit(gst_element_get_static_pad(queue_, "src"));
  return GST_PAD_PARENT(gst::Ptr<GstPad>(gst_pad_get_peer(exit.get())).get());
}

void NetworkFeed::link_to_queue(GstPad* pad) {
  gst_pad_link(pad, gst::Ptr<GstPad>(gst_element_get_static_pad(queue_, "sink")).get());
}

void NetworkFeed::note_sound() {
  if (spec_.options.get<bool>("audio")) context_.warn(spec_.label(), kSoundIsLost);
}

void NetworkFeed::fail(const std::string& cause) {
  {
    const std::scoped_lock lock(mutex_);
    if (!cause_.empty()) return;
    cause_ = cause;
  }
  // As the receiver's own error, so that no decoder is blamed.
  const gst::Ptr<GError> error(
      g_error_new_literal(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, cause.c_str()));
  gst_element_post_message(receiver_,
                           gst_message_new_error(GST_OBJECT(receiver_), error.get(), nullptr));
}

std::string NetworkFeed::explain(const gst::ErrorReport& report) const {
  if (const std::scoped_lock lock(mutex_); !cause_.empty()) return cause_;
  return report.error->domain == GST_RESOURCE_ERROR ? explain_connection(report)
                                                    : decoding_->explain(report);
}

gst::Ptr<GstCaps> transport_stream_caps() {
  return gst::Ptr<GstCaps>(gst_caps_from_string("video/mpegts, systemstream=true"));
}

std::string count_in(const SourceSpec& spec, const char* key, Duration unit) {
  return std::to_string(from_seconds(spec.options.get<double>(key)) / unit);
}

std::string last_detail(const gst::ErrorReport& report) {
  return printable(report.details.substr(report.details.rfind('\n') + 1));
}

std::string nothing_was_sent(const SourceSpec& spec) {
  return fmt::format("nothing was sent to it for {:g} s; {}",
                     spec.options.get<double>("first_frame_timeout"),
                     spec.address.is_loopback()
                         ? "start the sender, or listen on 0.0.0.0 if that is another machine"
                         : "check where the sender sends to, and the firewall");
}

}  // namespace edgepipe
