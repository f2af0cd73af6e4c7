#pragma once

#include "device/device.hpp"
#include "media/gst_ptr.hpp"

namespace edgepipe::gst {

/// An allocator of the device's shared memory, recycled through a `Pool`.
///
/// libav's decoders keep a reference frame mapped for writing, though they only read it, and
/// GStreamer therefore copies it on its way out. This allocator answers such a copy with a
/// read-only view. So memory from it must never be reused for another frame, only freed.
Ptr<GstAllocator> new_shared_allocator(Device& device);

}  // namespace edgepipe::gst
