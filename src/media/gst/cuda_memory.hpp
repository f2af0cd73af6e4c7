#pragma once

#include "media/context.hpp"
#include "media/gst/ptr.hpp"

/// Frames that a desktop GPU's decoder leaves in GPU memory. GStreamer's library for that is new in
/// 1.22, so it is loaded, not linked.
namespace edgepipe::gst {

inline constexpr const char* kCudaMemory = "memory:CUDAMemory";

/// Has a decoder that is yet to start work in the kernels' own CUDA context. Returns whether its
/// frames can then be taken as CUDA memory.
bool share_cuda_context(GstElement* decoder, const MediaContext& context);

bool is_cuda_memory(const GstCaps* caps);

/// Waits for the decoder's work on the buffer. Returns the flags that map it to GPU addresses.
GstMapFlags prepare_cuda_buffer(GstBuffer* buffer);

}  // namespace edgepipe::gst
