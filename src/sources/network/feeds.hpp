#pragma once

#include "sources/feed.hpp"

/// Cameras and streams that come over a network.
namespace edgepipe {

std::unique_ptr<Feed> add_network_feed(const FeedSite& site);

/// Whether the connection failed, so that no decoder is to blame.
bool is_network_error(GstMessage* message, const gst::ErrorReport& report);

}  // namespace edgepipe
