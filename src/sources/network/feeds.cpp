#include "sources/network/feeds.hpp"

#include "sources/network/network_feed.hpp"

namespace edgepipe {

std::unique_ptr<Feed> add_network_feed(const FeedSite& site) {
  switch (site.spec.kind) {
    case SourceKind::http:
    case SourceKind::https: return add_http_feed(site);
    case SourceKind::rtmp:
    case SourceKind::rtmps: return add_rtmp_feed(site);
    case SourceKind::srt: return add_srt_feed(site);
    case SourceKind::udp: return add_udp_feed(site);
    default: return add_rtsp_feed(site);
  }
}

bool is_network_error(GstMessage* message, const gst::ErrorReport& report) {
  return NetworkFeed::is_receiver(message->src) && report.error->domain == GST_RESOURCE_ERROR;
}

}  // namespace edgepipe
