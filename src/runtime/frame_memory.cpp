#include "runtime/frame_memory.hpp"

#include "device/pool.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/composition/paint.hpp"

namespace edgepipe {
namespace {

Memory make_permanent(const PlacedBuffer& buffer, Device& device, const Stream& stream) {
  const std::size_t bytes = aligned_bytes(buffer.shape);
  const bool shared = buffer.home == Home::shared;
  Memory memory = shared ? Pool(device).acquire(bytes) : device.allocate(bytes, MemoryKind::device);
  const Plane plane = aligned_plane(buffer.shape, memory.get());
  if (buffer.role == BufferRole::kept) {
    kernels::fill(stream.handle(), plane.as_one_channel(), {});
  } else {
    kernels::copy(shared ? kernels::Stream{} : stream.handle(),
                  {buffer.shape, buffer.contents->data(), buffer.shape.row_samples()}, plane);
  }
  return memory;
}

}  // namespace

FrameMemory::FrameMemory(const Plan& plan, Device& device, const Stream& stream) : plan_(&plan) {
  for (const PlacedBuffer& buffer : plan.buffers) {
    places_.push_back({buffer.is_permanent() ? make_permanent(buffer, device, stream) : nullptr,
                       aligned_stride(buffer.shape)});
  }
  add_blocks(device, /*common=*/true);
}

void FrameMemory::add_own_blocks(Device& device) { add_blocks(device, /*common=*/false); }

void FrameMemory::add_blocks(Device& device, bool common) {
  for (std::size_t block = 0; block < plan_->blocks.size(); ++block) {
    if (plan_->blocks[block].is_common != common) continue;
    const Memory memory = device.allocate(plan_->blocks[block].bytes, MemoryKind::device);
    for (BufferId id = 0; id < places_.size(); ++id) {
      if (plan_->buffers[id].block == block) places_[id].memory = memory;
    }
  }
}

void FrameMemory::separate_buffers(Device& device) {
  for (BufferId id = 0; id < places_.size(); ++id) {
    const PlacedBuffer& buffer = plan_->buffers[id];
    if (buffer.needs_block())
      places_[id].memory = device.allocate(aligned_bytes(buffer.shape), MemoryKind::device);
  }
}

void FrameMemory::follow(const FrameMemory& frame) {
  source_ = frame.source_;
  for (BufferId id = 0; id < places_.size(); ++id) {
    if (plan_->buffers[id].is_taken_away()) places_[id] = frame.places_[id];
  }
}

void FrameMemory::release() {
  source_.clear();
  for (BufferId id = 0; id < places_.size(); ++id) {
    if (plan_->buffers[id].is_taken_away()) places_[id].memory.reset();
  }
}

ConstPlane FrameMemory::to_read(BufferId id) const {
  const PlacedBuffer& buffer = plan_->buffers[id];
  if (buffer.view) return part_under(to_read(buffer.view->of), buffer.view->area);
  return buffer.home == Home::source ? source_[id].view : ConstPlane(to_write(id));
}

Plane FrameMemory::to_write(BufferId id) const {
  return {plan_->buffers[id].shape, places_[id].memory.get(), places_[id].stride};
}

SharedPlane FrameMemory::to_keep(BufferId id) const {
  if (plan_->buffers[id].home == Home::source) return source_[id];
  return {to_write(id), places_[id].memory, plan_->buffers[id].is_on_device()};
}

}  // namespace edgepipe
