#pragma once

#include "device/device.hpp"
#include "media/gst/ptr.hpp"

namespace edgepipe::gst {

/// An allocator of the device's shared memory, recycled through a `Pool`.
///
/// libav's decoders keep a reference frame mapped for writing, though they only read it, and
/// GStreamer therefore copies it on its way out. This allocator answers such a copy with a
/// read-only view. Memory that is written to again while a view lasts has to be copied then.
Ptr<GstAllocator> new_shared_allocator(Device& device);

}  // namespace edgepipe::gst
