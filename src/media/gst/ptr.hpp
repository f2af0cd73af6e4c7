#pragma once

#include <memory>
#include <string>

#include <gio/gio.h>
#include <gst/gst.h>

namespace edgepipe::gst {

struct Release {
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstBufferList* list) const { gst_buffer_list_unref(list); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMemory* memory) const { gst_memory_unref(memory); }
  void operator()(GstElement* element) const { gst_object_unref(element); }
  void operator()(GstElementFactory* factory) const { gst_object_unref(factory); }
  void operator()(GstPad* pad) const { gst_object_unref(pad); }
  void operator()(GstBus* bus) const { gst_object_unref(bus); }
  void operator()(GstAllocator* allocator) const { gst_object_unref(allocator); }
  void operator()(GstBufferPool* pool) const { gst_object_unref(pool); }
  void operator()(GSocket* socket) const { g_object_unref(socket); }
  void operator()(GSocketAddress* address) const { g_object_unref(address); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(gchar* text) const { g_free(text); }
};

/// Owns one reference.
template <typename Object>
using Ptr = std::unique_ptr<Object, Release>;

/// Takes a string that the caller must free.
inline std::string take(gchar* text) { return text != nullptr ? Ptr<gchar>(text).get() : ""; }

inline std::string bytes_of(GstBuffer* buffer) {
  std::string bytes(gst_buffer_get_size(buffer), '\0');
  gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
  return bytes;
}

inline std::string bytes_of(GstSample* sample) { return bytes_of(gst_sample_get_buffer(sample)); }

inline std::shared_ptr<GstBuffer> buffer_of(std::string_view bytes) {
  return {gst_buffer_new_memdup(bytes.data(), bytes.size()), Release{}};
}

inline Ptr<GstSample> sample_of(const Ptr<GstBuffer>& buffer, GstCaps* caps = nullptr) {
  return Ptr<GstSample>(gst_sample_new(buffer.get(), caps, nullptr, nullptr));
}

/// Lends memory to GStreamer without a copy. `owner` is held until GStreamer lets go.
inline Ptr<GstMemory> wrap(const void* data, std::size_t bytes, std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  return Ptr<GstMemory>(gst_memory_new_wrapped(
      GST_MEMORY_FLAG_READONLY, const_cast<void*>(data), bytes, 0, bytes,
      new Owner(std::move(owner)), [](gpointer held) { delete static_cast<Owner*>(held); }));
}

}  // namespace edgepipe::gst
