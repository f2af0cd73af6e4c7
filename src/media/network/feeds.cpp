#include "media/network/feeds.hpp"

namespace edgepipe {

std::unique_ptr<Feed> add_network_feed(const FeedSite& site) { return add_rtsp_feed(site); }

bool is_network_error(GstMessage* message, const gst::ErrorReport& report) {
  return report.error->domain == GST_RESOURCE_ERROR &&
         std::string_view(GST_OBJECT_NAME(message->src)).starts_with("rtspsrc");
}

}  // namespace edgepipe
