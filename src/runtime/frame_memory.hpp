#pragma once

#include <vector>

#include "base/frame.hpp"
#include "device/device.hpp"
#include "graph/plan.hpp"

namespace edgepipe {

/// Where each of a plan's buffers lies for one frame. A copy shares the memory.
class FrameMemory {
 public:
  /// Allocates what all frames share, and fills it by way of the stream. The plan must outlive it.
  FrameMemory(const Plan& plan, Device& device, const Stream& stream);

  /// Allocates the blocks that are not common.
  void add_own_blocks(Device& device);

  /// Gives every buffer that needs a block memory of its own, as `Plan::plain_steps` expect.
  void separate_buffers(Device& device);

  /// Takes the source's and the outputs' planes from another.
  void follow(const FrameMemory& frame);

  void set_source(std::vector<SharedPlane> planes) { source_ = std::move(planes); }

  /// For a buffer that an output takes away.
  void lend(BufferId id, Memory memory, int stride) { places_[id] = {std::move(memory), stride}; }

  /// Lets go of the source's and the outputs' planes.
  void release();

  ConstPlane to_read(BufferId id) const;
  Plane to_write(BufferId id) const;
  SharedPlane to_keep(BufferId id) const;

 private:
  struct Place {
    Memory memory;
    int stride = 0;
  };

  void add_blocks(Device& device, bool common);

  const Plan* plan_;
  std::vector<SharedPlane> source_;  ///< The plan's first buffers.
  std::vector<Place> places_;        ///< By buffer.
};

}  // namespace edgepipe
