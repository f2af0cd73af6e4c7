#include "media/gst/cuda_memory.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace edgepipe::gst {
namespace {

template <typename Function>
Function* find_cuda_function(const char* name) {
  static void* const kLibrary = dlopen("libgstcuda-1.0.so.0", RTLD_NOW);
  return kLibrary != nullptr ? reinterpret_cast<Function*>(dlsym(kLibrary, name)) : nullptr;
}

/// Null without the library.
GstContext* wrap_cuda_context(void* cuda_context) {
  auto* load = find_cuda_function<gboolean()>("gst_cuda_load_library");
  auto* wrap = find_cuda_function<GstObject*(void*, int)>("gst_cuda_context_new_wrapped");
  auto* publish = find_cuda_function<GstContext*(GstObject*)>("gst_context_new_cuda_context");
  if (load == nullptr || wrap == nullptr || publish == nullptr || load() == FALSE) return nullptr;
  GstObject* wrapped = wrap(cuda_context, 0);
  return wrapped != nullptr ? publish(wrapped) : nullptr;
}

bool gives_cuda_memory(GstElementFactory* decoder) {
  const Ptr<GstCaps> caps(gst_caps_new_empty_simple("video/x-raw"));
  gst_caps_set_features(caps.get(), 0, gst_caps_features_new(kCudaMemory, nullptr));
  // Those of the other GPUs are named like nvh264device1dec.
  return gst_element_factory_can_src_any_caps(decoder, caps.get()) != FALSE &&
         std::string_view(GST_OBJECT_NAME(decoder)).find("device") == std::string_view::npos;
}

}  // namespace

bool share_cuda_context(GstElement* decoder, const MediaContext& context) {
  void* ours = context.device.cuda_context();
  if (ours == nullptr || context.nvmm == NvmmUse::off ||
      !gives_cuda_memory(gst_element_get_factory(decoder)))
    return false;
  static GstContext* const kShared = wrap_cuda_context(ours);  // A process has only the one.
  if (kShared != nullptr) gst_element_set_context(decoder, kShared);
  return kShared != nullptr;
}

bool is_cuda_memory(const GstCaps* caps) {
  return gst_caps_features_contains(gst_caps_get_features(caps, 0), kCudaMemory) != FALSE;
}

GstMapFlags prepare_cuda_buffer(GstBuffer* buffer) {
  constexpr int kMapCuda = GST_MAP_FLAG_LAST << 1;
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  if (gst_memory_is_type(memory, "gst.cuda.memory") == FALSE)
    throw Error("the decoder gave a frame that is not on the GPU");
  // Before 1.24 the decoder waits itself.
  static auto* const kWait = find_cuda_function<void(GstMemory*)>("gst_cuda_memory_sync");
  if (kWait != nullptr) kWait(memory);
  return static_cast<GstMapFlags>(
      GST_MAP_READ | kMapCuda);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
}

}  // namespace edgepipe::gst
