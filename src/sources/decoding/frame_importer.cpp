#include "sources/decoding/frame_importer.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <gst/app/gstappsink.h>
#include <gst/base/gstbasetransform.h>

#include "base/error.hpp"
#include "kernels/composition/copy.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/cuda_memory.hpp"
#include "media/gst/shared_allocator.hpp"
#include "media/nvmm/importer.hpp"
#include "media/nvmm/library.hpp"
#include "media/nvmm/surface.hpp"

namespace edgepipe {
namespace {

constexpr gst::Factory kNvmmConverter{"nvvidconv", gst::kJetson};

/// Besides those in flight: two queued, one on its way to a slot, and one being filled.
constexpr int kSpareSurfaces = 4;

/// Frees each buffer that comes back, which spares the shared allocator a copy. That one does the
/// recycling.
gst::Ptr<GstBufferPool> new_single_use_pool() {
  const auto init_class = [](gpointer type_class, gpointer /*data*/) {
    GST_BUFFER_POOL_CLASS(type_class)->reset_buffer = [](GstBufferPool* /*pool*/,
                                                         GstBuffer* buffer) {
      gst_buffer_set_flags(buffer, GST_BUFFER_FLAG_TAG_MEMORY);
    };
  };
  static const GType kType = g_type_register_static_simple(
      GST_TYPE_VIDEO_BUFFER_POOL, "EdgepipeSingleUsePool", sizeof(GstVideoBufferPoolClass),
      init_class, sizeof(GstVideoBufferPool), nullptr, GTypeFlags{});
  return gst::Ptr<GstBufferPool>(
      GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(kType, nullptr))));
}

bool propose_pool(GstQuery* query, GstAllocator* allocator) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  GstVideoInfo info;
  if (caps == nullptr || gst::is_nvmm(caps) || gst::is_cuda_memory(caps) ||
      gst_video_info_from_caps(&info, caps) == FALSE)
    return false;

  GstAllocationParams params;
  gst_allocation_params_init(&params);
  // Not more: libav's decoders draw straight into a pool only if its strides equal their own.
  params.align = 31;

  // They also refuse a pool with an upper limit. Back-pressure bounds this one.
  const auto size = static_cast<guint>(info.size);
  const gst::Ptr<GstBufferPool> pool = new_single_use_pool();
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
  gst_buffer_pool_config_set_allocator(config, allocator, &params);
  gst_buffer_pool_set_config(pool.get(), config);

  gst_query_add_allocation_pool(query, pool.get(), size, 0, 0);
  gst_query_add_allocation_param(query, allocator, &params);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return true;
}

/// Has whatever is upstream write its frames where kernels can read them.
void offer_shared_pool(GstElement* sink, Device& device) {
  // One allocator serves every query: some decoders ask again for each frame.
  const std::shared_ptr<GstAllocator> allocator = gst::new_shared_allocator(device);
  // appsink has a signal for this only from GStreamer 1.24.
  gst::add_probe(sink, "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                 [allocator](GstPadProbeInfo* info) {
                   GstQuery* query = gst_pad_probe_info_get_query(info);
                   const bool answered =
                       query->type == GST_QUERY_ALLOCATION && propose_pool(query, allocator.get());
                   return answered ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
                 });
}

/// The buffer's planes, each with its own stride and offset.
std::vector<SharedPlane> map_planes(GstBuffer* buffer, GstVideoInfo& info,
                                    const VideoFormat& format, GstMapFlags flags = GST_MAP_READ) {
  GstVideoFrame mapped;
  if (gst_video_frame_map(&mapped, &info, buffer, flags) == FALSE) {
    throw Error("the decoder gave a frame that cannot be read");
  }
  const std::shared_ptr<GstVideoFrame> owner(new GstVideoFrame(mapped), [](GstVideoFrame* frame) {
    gst_video_frame_unmap(frame);
    delete frame;
  });
  std::vector<SharedPlane> planes;
  for (const PlaneShape& shape : plane_shapes(format)) {
    const std::size_t i = planes.size();
    planes.push_back(
        {{shape, static_cast<const std::uint8_t*>(mapped.data[i]), mapped.info.stride[i]}, owner});
  }
  return planes;
}

/// One of our formats that has its colours, and as many of its bits as we take.
PixelFormat kind_of(const GstVideoFormatInfo& format) {
  const bool is_deep = format.depth[0] > 8;
  if (GST_VIDEO_FORMAT_INFO_IS_YUV(&format)) return is_deep ? PixelFormat::p010 : PixelFormat::nv12;
  return is_deep && GST_VIDEO_FORMAT_INFO_IS_GRAY(&format) ? PixelFormat::gray16
                                                           : PixelFormat::rgba;
}

FieldOrder field_order_of(GstBuffer* buffer, const GstVideoInfo& info) {
  const auto has = [&](GstVideoBufferFlags flag) { return GST_BUFFER_FLAG_IS_SET(buffer, flag); };
  const bool is_mixed = info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED;
  if (!GST_VIDEO_INFO_IS_INTERLACED(&info) || (is_mixed && !has(GST_VIDEO_BUFFER_FLAG_INTERLACED)))
    return FieldOrder::progressive;
  const bool top_first =
      has(GST_VIDEO_BUFFER_FLAG_TFF) ||
      (!is_mixed && GST_VIDEO_INFO_FIELD_ORDER(&info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST);
  return top_first ? FieldOrder::top_first : FieldOrder::bottom_first;
}

}  // namespace

FrameImporter::FrameImporter(gst::Pipeline& pipeline, GstElement* sink, const MediaContext& context,
                             bool is_decoded)
    : pipeline_(pipeline),
      sink_(sink),
      input_(is_decoded ? pipeline.add({"videoconvert", gst::kBase}) : sink),
      device_(context.device),
      frames_in_flight_(context.frames_in_flight),
      registrar_(context),
      staging_(context.device) {
  if (!is_decoded) return;
  gst::set(input_, "dither", "none");
  choose_formats(std::nullopt);
  offer_shared_pool(sink, device_);
  gst::watch_caps(input_, [this](const GstCaps* caps) -> gst::Ptr<GstCaps> {
    GstVideoInfo decoded;
    if (gst_video_info_from_caps(&decoded, caps) != FALSE) choose_formats(kind_of(*decoded.finfo));
    return nullptr;
  });
  gst::Pipeline::link({input_, sink});
}

/// Left to itself the converter turns 4:4:4 into RGB, and the video's matrix and range are gone.
void FrameImporter::choose_formats(std::optional<PixelFormat> kind) {
  const gst::Ptr<GstCaps> caps = gst::supported_caps(kind.value_or(PixelFormat::rgba));
  for (const PixelFormat deep : {PixelFormat::gray16, PixelFormat::p010}) {
    if (!kind) gst_caps_append(caps.get(), gst::supported_caps(deep).release());
  }
  if (accepts_cuda_memory_) {
    gst_caps_append_structure_full(
        caps.get(), gst_structure_new("video/x-raw", "format", G_TYPE_STRING, "NV12", nullptr),
        gst_caps_features_new(gst::kCudaMemory, nullptr));
  }
  gst_app_sink_set_caps(GST_APP_SINK(sink_), caps.get());
}

void FrameImporter::accept_cuda_memory() {
  accepts_cuda_memory_ = true;
  choose_formats(PixelFormat::nv12);
}

void FrameImporter::check_nvmm() {
  nvmm::library();
  if (!gst::is_installed(kNvmmConverter)) throw Error(gst::missing(kNvmmConverter));
}

void FrameImporter::switch_to_nvmm() {
  // Decoders and cameras write in blocks. The video engine turns those into rows, in a fixed pool.
  GstElement* converter = pipeline_.add(kNvmmConverter);
  gst::set(converter, "bl-output", "false");
  // With nothing else to change, it would copy the blocks as they are. Any crop has it convert.
  gst::watch_caps(converter, [converter](const GstCaps* caps) -> gst::Ptr<GstCaps> {
    const PlaneShape size = gst::size_of(caps);
    g_object_set(converter, "left", 0, "top", 0, "right", size.width, "bottom", size.height,
                 nullptr);
    return nullptr;
  });
  gst::set_if_known(converter, "output-buffers",
                    std::to_string(frames_in_flight_ + kSpareSurfaces));
  const gst::Ptr<GstCaps> caps(
      gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "NV12", nullptr));
  gst::mark_as_nvmm(caps.get());
  gst_app_sink_set_caps(GST_APP_SINK(sink_), caps.get());
  gst_element_unlink(input_.exchange(converter), sink_);
  gst::Pipeline::link({converter, sink_});
  gst_element_sync_state_with_parent(converter);
}

FrameImporter::Picture FrameImporter::take(GstSample* sample, const StreamTags& stream) {
  if (input_ == sink_) return {gst::format_of(gst_sample_get_caps(sample), stream.tags)};
  GstCaps* caps = gst_sample_get_caps(sample);
  const bool in_nvmm = gst::is_nvmm(caps);
  if (caps != caps_.get()) {
    // NVIDIA's elements drop the tags in their caps, or make some up.
    format_ = gst::format_of(in_nvmm ? gst::without_tags(caps).get() : caps, stream.tags);
    gst_video_info_from_caps(&info_, caps);
    caps_.reset(gst_caps_ref(caps));
  }
  Picture picture{format_};
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  if (in_nvmm) {
    take_surface(buffer, picture);
  } else if (gst::is_cuda_memory(caps)) {
    picture.planes = map_planes(buffer, info_, format_, gst::prepare_cuda_buffer(buffer));
  } else {
    take_memory(buffer, picture);
  }
  // The decoder may change between the two, and a plan for GPU memory takes shared memory too.
  picture.in_surface = picture.in_surface || accepts_cuda_memory_;
  picture.fields = field_order_of(buffer, info_);
  // A Jetson labels all untagged video BT.601, whatever its size or its container says.
  if (stream.matrix_is_guessed && picture.format.matrix == ColorMatrix::bt601) {
    picture.format.matrix = format_.matrix;
  }
  return picture;
}

void FrameImporter::take_memory(GstBuffer* buffer, Picture& picture) {
  picture.planes = map_planes(buffer, info_, format_);
  if (gst_base_transform_is_passthrough(GST_BASE_TRANSFORM(input())) == FALSE) {
    picture.cpu_copied_bytes += picture_bytes(format_);
  }
  // Some elements ignore the pool that they are offered.
  const auto is_ours = [&](const SharedPlane& plane) { return device_.can_read(plane.view.data); };
  if (std::ranges::all_of(picture.planes, is_ours)) return;
  const Canvas staged = staging_.acquire(format_);
  for (std::size_t i = 0; i < staged.planes.size(); ++i) {
    kernels::copy({}, picture.planes[i].view, staged.planes[i]);
  }
  picture.planes = staged.finished();
  picture.cpu_copied_bytes += picture_bytes(format_);
}

void FrameImporter::take_surface(GstBuffer* buffer, Picture& picture) {
  nvmm::Surface& surface = nvmm::surface_of(buffer);
  picture.format = nvmm::format_of(surface, format_);
  if (std::optional planes = nvmm::import_planes(buffer, surface, registrar_)) {
    picture.planes = std::move(*planes);
    picture.in_surface = true;
    return;
  }
  const Canvas staged = staging_.acquire(format_);
  nvmm::copy_from_surface(surface, staged.planes);
  picture.planes = staged.finished();
  picture.cpu_copied_bytes += picture_bytes(format_);
}

std::vector<std::string> FrameImporter::losses() const {
  if (input_ == sink_) return {};
  std::vector<std::string> losses;
  const gst::Ptr<GstCaps> caps = gst::caps_at(input_);
  GstVideoInfo decoded;
  if (!caps || gst_video_info_from_caps(&decoded, caps.get()) == FALSE) return losses;
  if (decoded.finfo->depth[0] > 8 && !is_gray(format_.pixels) && !is_hdr(format_))
    losses.push_back(fmt::format("its {}-bit samples are cut to 8", decoded.finfo->depth[0]));
  return losses;
}

}  // namespace edgepipe
