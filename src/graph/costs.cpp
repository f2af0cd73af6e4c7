#include "graph/costs.hpp"

#include <algorithm>

#include "device/pool.hpp"
#include "stages/support/filter.hpp"

namespace edgepipe {
namespace {

/// As many again as are in flight may be on their way through the outputs.
int pooled_frames(int frames_in_flight) { return 2 * frames_in_flight; }

bool is_picture(const Buffer& buffer) {
  return buffer.role == BufferRole::source || buffer.role == BufferRole::pixels;
}

/// A step for chroma that follows the same for luma is of one pass with it.
bool starts_pass(const Plan& plan, std::size_t index) {
  const Step& step = plan.steps[index];
  const auto reads_picture = [&](BufferId id) { return is_picture(plan.buffers[id]); };
  if (step.is_transfer || std::ranges::none_of(step.reads, reads_picture)) return false;
  const bool is_chroma = plan.buffers[step.writes.front()].shape.channels == 2;
  return !is_chroma || index == 0 || plan.steps[index - 1].description() != step.description();
}

}  // namespace

std::size_t bytes_moved_by(const Plan& plan, const Step& step) {
  std::size_t bytes = 0;
  for (const BufferId id : step.writes) {
    const Buffer& buffer = plan.buffers[id];
    bytes += buffer.shape.samples() * (buffer.role == BufferRole::kept ? 2 : 1);
  }
  if (step.as<Cropping>() != nullptr) return 2 * bytes;
  for (const BufferId id : step.reads) bytes += plan.buffers[id].shape.samples();
  return bytes * step.passes;
}

Costs costs_of(const Plan& plan, int frames_in_flight) {
  Costs costs;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    costs.passes += starts_pass(plan, i) ? step.passes : 0;
    costs.launches += step.launches;
    costs.moved_bytes += bytes_moved_by(plan, step);
    for (const BufferId id : step.writes) {
      if (step.is_transfer && is_picture(plan.buffers[id]))
        costs.transferred_bytes += plan.buffers[id].shape.samples();
    }
  }
  for (const Block& block : plan.blocks)
    costs.device_bytes += block.bytes * (block.is_common ? 1 : frames_in_flight);
  for (const PlacedBuffer& buffer : plan.buffers) {
    if (buffer.view) continue;
    const std::size_t bytes = aligned_bytes(buffer.shape);
    if (buffer.home == Home::shared) {
      costs.shared_bytes += bytes * (buffer.is_permanent() ? 1 : pooled_frames(frames_in_flight));
    } else if (buffer.home == Home::link) {
      costs.device_bytes += bytes * pooled_frames(frames_in_flight);
    } else if (buffer.is_permanent()) {
      costs.device_bytes += bytes;
    }
  }
  return costs;
}

}  // namespace edgepipe
