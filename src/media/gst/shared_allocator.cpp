#include "media/gst/shared_allocator.hpp"

#include <atomic>
#include <cstring>
#include <memory>

#include "base/log.hpp"
#include "device/pool.hpp"

namespace edgepipe::gst {
namespace {

struct SharedAllocator : GstAllocator {
  Pool* pool;
  GstMemoryCopyFunction copy_bytes;
};

struct SharedMemory : GstMemory {
  Memory block;
  void* start = nullptr;
  std::atomic<int> writers = 0;
};

SharedAllocator* derived(GstAllocator* allocator) {
  return static_cast<SharedAllocator*>(allocator);
}
SharedMemory* derived(GstMemory* memory) { return static_cast<SharedMemory*>(memory); }

/// Returns false if there is no memory.
bool take_block(SharedMemory& memory, Pool& pool, gsize bytes, gsize alignment) {
  std::size_t room = bytes + alignment;
  try {
    memory.block = pool.acquire(room);
  } catch (const std::exception& error) {
    log::warning(error.what());
    return false;
  }
  memory.start = memory.block.get();
  std::align(alignment, bytes, memory.start, room);
  return true;
}

GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams* params) {
  const gsize bytes = params->prefix + size + params->padding;
  auto memory = std::make_unique<SharedMemory>();
  if (!take_block(*memory, *derived(allocator)->pool, bytes, params->align + 1)) return nullptr;
  gst_memory_init(memory.get(), GstMemoryFlags{}, allocator, nullptr, bytes, params->align,
                  params->prefix, size);
  return memory.release();
}

/// libvpx's decoder recycles frames in a pool of its own, while their views may still be read.
bool leave_block_to_views(SharedMemory& memory) {
  if (memory.block.use_count() == 1) return true;
  const Memory viewed = memory.block;
  const void* contents = memory.start;
  if (!take_block(memory, *derived(memory.allocator)->pool, memory.maxsize, memory.align + 1))
    return false;
  std::memcpy(memory.start, contents, memory.maxsize);
  return true;
}

gpointer map(GstMemory* memory, GstMapInfo* info, gsize /*size*/) {
  SharedMemory& own = *derived(memory);
  if ((info->flags & GST_MAP_WRITE) == 0) return own.start;
  if (own.writers == 0 && !leave_block_to_views(own)) return nullptr;
  ++own.writers;
  return own.start;
}

void unmap(GstMemory* memory, GstMapInfo* info) {
  if ((info->flags & GST_MAP_WRITE) != 0) --derived(memory)->writers;
}

GstMemory* view(GstMemory* memory, gssize offset, gssize size) {
  auto* alias = new SharedMemory();
  alias->block = derived(memory)->block;
  alias->start = derived(memory)->start;
  gst_memory_init(alias, GST_MEMORY_FLAG_READONLY, memory->allocator, nullptr, memory->maxsize,
                  memory->align, memory->offset + offset, size < 0 ? memory->size - offset : size);
  return alias;
}

GstMemory* copy(GstMemory* memory, gssize offset, gssize size) {
  if (derived(memory)->writers > 0) return view(memory, offset, size);
  return derived(memory->allocator)->copy_bytes(memory, offset, size);
}

void init_allocator_class(gpointer type_class, gpointer /*data*/) {
  GST_ALLOCATOR_CLASS(type_class)->alloc = allocate;
  GST_ALLOCATOR_CLASS(type_class)->free = [](GstAllocator* /*allocator*/, GstMemory* memory) {
    delete derived(memory);
  };
  G_OBJECT_CLASS(type_class)->finalize = [](GObject* object) {
    delete derived(GST_ALLOCATOR(object))->pool;
    G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_ALLOCATOR))->finalize(object);
  };
}

}  // namespace

Ptr<GstAllocator> new_shared_allocator(Device& device) {
  static const GType kType = g_type_register_static_simple(
      GST_TYPE_ALLOCATOR, "EdgepipeSharedAllocator", sizeof(GstAllocatorClass),
      init_allocator_class, sizeof(SharedAllocator), nullptr, GTypeFlags{});
  Ptr<GstAllocator> allocator(GST_ALLOCATOR(gst_object_ref_sink(g_object_new(kType, nullptr))));
  derived(allocator.get())->pool = new Pool(device);
  derived(allocator.get())->copy_bytes = allocator->mem_copy;
  allocator->mem_type = "EdgepipeShared";
  allocator->mem_map_full = map;
  allocator->mem_unmap_full = unmap;
  allocator->mem_share = view;
  allocator->mem_copy = copy;
  return allocator;
}

}  // namespace edgepipe::gst
