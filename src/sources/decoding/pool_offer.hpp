#pragma once

#include <gst/gst.h>

#include "device/device.hpp"

namespace edgepipe::gst {

/// Answers the allocation queries that reach `sink` with a pool of the device's shared memory, so
/// that whatever is upstream writes its frames where kernels can read them.
void offer_shared_pool(GstElement* sink, Device& device);

}  // namespace edgepipe::gst
