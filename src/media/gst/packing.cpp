#include "media/gst/packing.hpp"

#include <array>

#include "media/gst/caps.hpp"

namespace edgepipe::gst {
namespace {

Ptr<GstMemory> wrap_plane(const SharedPlane& plane) {
  return wrap(plane.view.data, plane.view.extent(), plane.owner);
}

/// A buffer merges its memories, which copies them, once it has too many.
void append(GstBufferList* list, GstMemory* memory) {
  const guint length = gst_buffer_list_length(list);
  GstBuffer* last = length > 0 ? gst_buffer_list_get_writable(list, length - 1) : nullptr;
  if (last == nullptr || gst_buffer_n_memory(last) == gst_buffer_get_max_memory()) {
    last = gst_buffer_new();
    gst_buffer_list_add(list, last);
  }
  gst_buffer_append_memory(last, memory);
}

}  // namespace

Ptr<GstBufferList> as_list(Ptr<GstBuffer> buffer) {
  Ptr<GstBufferList> list(gst_buffer_list_new());
  gst_buffer_list_add(list.get(), buffer.release());
  return list;
}

Ptr<GstBufferList> pack_timed(Ptr<GstBuffer> buffer, const FrameTime& time) {
  buffer->pts = time.start.count();
  buffer->duration = time.duration.count();
  return as_list(std::move(buffer));
}

Ptr<GstBufferList> pack_video(const Frame& frame) {
  GstBuffer* buffer = gst_buffer_new();
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{};
  std::array<gint, GST_VIDEO_MAX_PLANES> strides{};
  for (std::size_t i = 0; i < frame.planes.size(); ++i) {
    offsets.at(i) = gst_buffer_get_size(buffer);
    strides.at(i) = frame.planes[i].view.stride;
    gst_buffer_append_memory(buffer, wrap_plane(frame.planes[i]).release());
  }
  gst_buffer_add_video_meta_full(
      buffer, GST_VIDEO_FRAME_FLAG_NONE, video_format_of(frame.format.pixels), frame.format.width,
      frame.format.height, static_cast<guint>(frame.planes.size()), offsets.data(), strides.data());
  return pack_timed(Ptr<GstBuffer>(buffer), frame.time);
}

Ptr<GstBufferList> pack_bytes(std::string prefix, const std::vector<SharedPlane>& planes) {
  Ptr<GstBufferList> list(gst_buffer_list_new());
  const auto text = std::make_shared<std::string>(std::move(prefix));
  append(list.get(), wrap(text->data(), text->size(), text).release());

  for (const SharedPlane& plane : planes) {
    Ptr<GstMemory> memory = wrap_plane(plane);
    const ConstPlane& view = plane.view;
    if (view.stride == view.row_samples()) {
      append(list.get(), memory.release());
      continue;
    }
    for (int y = 0; y < view.height; ++y) {
      append(list.get(),
             gst_memory_share(memory.get(), view.row(y) - view.data, view.row_samples()));
    }
  }
  return list;
}

}  // namespace edgepipe::gst
