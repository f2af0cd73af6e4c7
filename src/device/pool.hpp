#pragma once

#include <cstddef>
#include <memory>

#include "base/frame.hpp"
#include "base/plane.hpp"
#include "device/device.hpp"

namespace edgepipe {

/// Recycles blocks of memory. It allocates only when all its blocks are out, so it stops
/// growing once the queues and codecs that hold them are full. Safe to use from several threads.
class Pool {
 public:
  /// Encoders read a row's padding to fill their last block. Gray disturbs that block least.
  static constexpr std::uint8_t kPadding = 128;

  /// The device must outlive the pool. Blocks may outlive both.
  explicit Pool(Device& device, MemoryKind kind = MemoryKind::shared);

  /// The block returns when its last holder lets go. All blocks have the largest size yet asked
  /// for: a larger one retires the old.
  Memory acquire(std::size_t bytes);

  /// One block, with all the planes of a picture.
  Canvas acquire(const VideoFormat& format);

  /// Allocates ahead, so that `count` blocks can be out at once.
  void reserve(std::size_t bytes, int count);

 private:
  struct Shelf;

  Device* device_;
  MemoryKind kind_;
  std::shared_ptr<Shelf> shelf_;
};

/// The stride of the planes that we allocate: rows start on `kMemoryAlignment`.
inline int aligned_stride(const PlaneShape& shape) {
  return round_up(shape.row_samples(), kMemoryAlignment);
}

inline std::size_t aligned_bytes(const PlaneShape& shape) {
  return static_cast<std::size_t>(aligned_stride(shape)) * shape.height;
}

/// Lays a plane over memory of `aligned_bytes(shape)`.
inline Plane aligned_plane(const PlaneShape& shape, std::uint8_t* data) {
  return {shape, data, aligned_stride(shape)};
}

}  // namespace edgepipe
