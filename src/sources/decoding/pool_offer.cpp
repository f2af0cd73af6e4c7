#include "sources/decoding/pool_offer.hpp"

#include <gst/video/video.h>

#include "media/gst/caps.hpp"
#include "media/gst/cuda_memory.hpp"
#include "media/gst/pipeline.hpp"
#include "media/gst/shared_allocator.hpp"

namespace edgepipe::gst {
namespace {

/// Frees each buffer that comes back, which spares the shared allocator a copy. That one does the
/// recycling.
Ptr<GstBufferPool> new_single_use_pool() {
  const auto init_class = [](gpointer type_class, gpointer /*data*/) {
    GST_BUFFER_POOL_CLASS(type_class)->reset_buffer = [](GstBufferPool* /*pool*/,
                                                         GstBuffer* buffer) {
      gst_buffer_set_flags(buffer, GST_BUFFER_FLAG_TAG_MEMORY);
    };
  };
  static const GType kType = g_type_register_static_simple(
      GST_TYPE_VIDEO_BUFFER_POOL, "EdgepipeSingleUsePool", sizeof(GstVideoBufferPoolClass),
      init_class, sizeof(GstVideoBufferPool), nullptr, GTypeFlags{});
  return Ptr<GstBufferPool>(GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(kType, nullptr))));
}

bool propose(GstQuery* query, GstAllocator* allocator) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  GstVideoInfo info;
  if (caps == nullptr || is_nvmm(caps) || is_cuda_memory(caps) ||
      gst_video_info_from_caps(&info, caps) == FALSE)
    return false;

  GstAllocationParams params;
  gst_allocation_params_init(&params);
  // Not more: libav's decoders draw straight into a pool only if its strides equal their own.
  params.align = 31;

  // They also refuse a pool with an upper limit. Back-pressure bounds this one.
  const auto size = static_cast<guint>(info.size);
  const Ptr<GstBufferPool> pool = new_single_use_pool();
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
  gst_buffer_pool_config_set_allocator(config, allocator, &params);
  gst_buffer_pool_set_config(pool.get(), config);

  gst_query_add_allocation_pool(query, pool.get(), size, 0, 0);
  gst_query_add_allocation_param(query, allocator, &params);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return true;
}

}  // namespace

void offer_shared_pool(GstElement* sink, Device& device) {
  // One allocator serves every query: some decoders ask again for each frame.
  const std::shared_ptr<GstAllocator> allocator = new_shared_allocator(device);
  // appsink has a signal for this only from GStreamer 1.24.
  add_probe(sink, "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
            [allocator](GstPadProbeInfo* info) {
              GstQuery* query = gst_pad_probe_info_get_query(info);
              const bool answered =
                  query->type == GST_QUERY_ALLOCATION && propose(query, allocator.get());
              return answered ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
            });
}

}  // namespace edgepipe::gst
