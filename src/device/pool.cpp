#include "device/pool.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

namespace edgepipe {

struct Pool::Shelf {
  std::mutex mutex;
  std::size_t block_bytes = 0;
  std::vector<Memory> idle;
};

Pool::Pool(Device& device, MemoryKind kind)
    : device_(&device), kind_(kind), shelf_(std::make_shared<Shelf>()) {}

Memory Pool::acquire(std::size_t bytes) {
  Memory block;
  {
    const std::scoped_lock lock(shelf_->mutex);
    if (bytes > shelf_->block_bytes) shelf_->idle.clear();
    bytes = shelf_->block_bytes = std::max(bytes, shelf_->block_bytes);
    if (!shelf_->idle.empty()) {
      block = std::move(shelf_->idle.back());
      shelf_->idle.pop_back();
    }
  }
  if (!block) {
    block = device_->allocate(bytes, kind_);
    if (kind_ == MemoryKind::shared) std::fill_n(block.get(), bytes, kPadding);
  }
  return {block.get(), [shelf = shelf_, block, bytes](std::uint8_t* /*data*/) {
            const std::scoped_lock lock(shelf->mutex);
            if (bytes == shelf->block_bytes) shelf->idle.push_back(block);
          }};
}

Canvas Pool::acquire(const VideoFormat& format) {
  const std::vector<PlaneShape> shapes = plane_shapes(format);
  std::size_t bytes = 0;
  for (const PlaneShape& shape : shapes) bytes += aligned_bytes(shape);
  const Memory block = acquire(bytes);

  Canvas canvas{{}, block};
  std::uint8_t* next = block.get();
  for (const PlaneShape& shape : shapes) {
    canvas.planes.push_back(aligned_plane(shape, next));
    next += aligned_bytes(shape);
  }
  return canvas;
}

void Pool::reserve(std::size_t bytes, int count) {
  std::vector<Memory> held(count);
  for (Memory& block : held) block = acquire(bytes);
}

}  // namespace edgepipe
