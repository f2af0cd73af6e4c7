#include "media/gst/caps.hpp"
#include "media/sources/feed.hpp"

namespace edgepipe {
namespace {

/// A decoder bin takes anything, so a source with a choice would give the first format on its own
/// list, which for most is not one that kernels take.
void prefer_our_formats(GstElement* head) {
  gst::add_probe(head, "src", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                 [](GstPadProbeInfo* info) {
                   GstQuery* query = gst_pad_probe_info_get_query(info);
                   GstCaps* offered = nullptr;
                   if (query->type == GST_QUERY_CAPS) gst_query_parse_caps(query, &offered);
                   if (offered == nullptr) return GST_PAD_PROBE_OK;
                   GstCaps* ours = gst_caps_intersect_full(gst::supported_caps(true).get(), offered,
                                                           GST_CAPS_INTERSECT_FIRST);
                   const gst::Ptr<GstCaps> answer(gst_caps_merge(ours, gst_caps_ref(offered)));
                   gst_query_set_caps_result(query, answer.get());
                   return GST_PAD_PROBE_HANDLED;
                 });
}

}  // namespace

std::unique_ptr<Feed> add_gst_feed(const FeedSite& site) {
  GstElement* head = site.pipeline.add_described(site.spec.location, GST_PAD_SRC);
  prefer_our_formats(head);
  return add_decoder_feed(site, head);
}

}  // namespace edgepipe
