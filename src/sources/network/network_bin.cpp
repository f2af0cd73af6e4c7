#include "sources/network/network_bin.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "sources/network/transport_stream.hpp"

namespace edgepipe {
namespace {

/// Several seconds of most streams. Only a decoder that cannot keep up ever fills it.
constexpr int kDecoderBacklog = 4096;

}  // namespace

NetworkBin::NetworkBin(const BinContext& context, const gst::Factory& receiver, bool needs_thread)
    : DecoderBin(context),
      receiver_(context.pipeline.add(receiver)),
      queue_(context.pipeline.add({needs_thread ? "queue" : "identity", gst::kCore})) {
  gst::Pipeline::link({queue_, decodebin()});
  gst::connect<void, GstElement*>(decodebin(), "element-added", keep_senders_stamps);
  if (!needs_thread) return;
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

bool NetworkBin::is_network_failure(GstMessage* message) const {
  return message->type == GST_MESSAGE_EOS ||
         (is_from_receiver(message) && gst::error_of(message).error->domain == GST_RESOURCE_ERROR);
}

void NetworkBin::link_to_queue(GstPad* pad) {
  gst_pad_link(pad, gst::Ptr<GstPad>(gst_element_get_static_pad(queue_, "sink")).get());
}

void NetworkBin::link_sound(GstPad* pad) {
  if (take_sound(pad)) return;
  note_sound();
  gst::add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER,
                 [](GstPadProbeInfo* /*info*/) { return GST_PAD_PROBE_DROP; });
}

void NetworkBin::note_sound() {
  if (spec().audio != false) context().media.warn(spec().label(), why_sound_is_lost(spec()));
}

void NetworkBin::fail(const std::string& cause) {
  {
    const std::scoped_lock lock(cause_mutex_);
    if (!cause_.empty()) return;
    cause_ = cause;
  }
  // As the receiver's own error, so that no decoder is blamed.
  const gst::Ptr<GError> error(
      g_error_new_literal(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, cause.c_str()));
  gst_element_post_message(receiver_,
                           gst_message_new_error(GST_OBJECT(receiver_), error.get(), nullptr));
}

std::string NetworkBin::explain(const gst::ErrorReport& report) const {
  if (const std::scoped_lock lock(cause_mutex_); !cause_.empty()) return cause_;
  return report.error->domain == GST_RESOURCE_ERROR ? explain_connection(report)
                                                    : DecoderBin::explain(report);
}

std::string last_detail(const gst::ErrorReport& report) {
  return printable(report.details.substr(report.details.rfind('\n') + 1));
}

std::string nothing_was_sent(const SourceSpec& spec, const Address& address) {
  return fmt::format("nothing was sent to it for {:g} s; {}", to_seconds(spec.timeouts.first_frame),
                     address.is_loopback()
                         ? "start the sender, or listen on 0.0.0.0 if that is another machine"
                         : "check where the sender sends to, and the firewall");
}

}  // namespace edgepipe
