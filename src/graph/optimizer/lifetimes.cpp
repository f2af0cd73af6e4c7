#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "device/pool.hpp"
#include "graph/optimizer/flow.hpp"
#include "graph/optimizer/optimizer.hpp"

namespace edgepipe::optimizer {
namespace {

struct Lifetime {
  std::size_t last_step = 0;
  bool overlaps_other_frames = false;  ///< Whether it is in use while their kernels run.
};

std::vector<Lifetime> find_lifetimes(const Plan& plan, MemoryMode mode) {
  std::vector<Lifetime> lifetimes(plan.buffers.size());
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    for (const BufferId id : joined(step.reads, step.writes)) {
      Lifetime& lifetime = lifetimes[root_of(plan, id)];
      lifetime = {i,
                  lifetime.overlaps_other_frames || (step.is_transfer && mode != MemoryMode::host)};
    }
  }
  for (const BufferId id : wanted_buffers(plan))
    lifetimes[id] = {plan.steps.size(), mode != MemoryMode::host};
  return lifetimes;
}

class BlockAssigner {
 public:
  BlockAssigner(Plan& plan, MemoryMode mode)
      : plan_(plan), mode_(mode), lifetimes_(find_lifetimes(plan, mode)) {}

  void assign(BufferId id, std::size_t step) {
    const std::size_t bytes = aligned_bytes(plan_.buffers[id].shape);
    const Block needed{bytes, !lifetimes_[id].overlaps_other_frames};
    const std::size_t index = cheapest_block(needed, step);
    if (index == plan_.blocks.size()) {
      plan_.blocks.push_back(needed);
      occupants_.push_back(id);
    } else {
      plan_.buffers[occupants_[index]].lasts = false;
      occupants_[index] = id;
    }
    Block& block = plan_.blocks[index];
    block.bytes = std::max(block.bytes, bytes);
    plan_.buffers[id].block = index;
    // The CPU ends one frame before it starts the next.
    plan_.buffers[id].lasts = !block.is_common || mode_ == MemoryMode::host;
  }

 private:
  /// The free one that has to grow least, and then the smallest; or the index of a new one.
  std::size_t cheapest_block(const Block& needed, std::size_t step) const {
    const auto cost = [&](std::size_t index) {
      const std::size_t bytes = plan_.blocks[index].bytes;
      return std::tuple(std::max(bytes, needed.bytes) - bytes, bytes);
    };
    std::size_t best = plan_.blocks.size();
    for (std::size_t i = 0; i < plan_.blocks.size(); ++i) {
      const Block& block = plan_.blocks[i];
      // A block that each frame has is not grown for a buffer that all could share.
      const bool suits =
          block.is_common ? needed.is_common : !needed.is_common || block.bytes >= needed.bytes;
      const bool is_free = lifetimes_[occupants_[i]].last_step < step;
      if (suits && is_free && (best == plan_.blocks.size() || cost(i) < cost(best))) best = i;
    }
    return best;
  }

  Plan& plan_;
  MemoryMode mode_;
  std::vector<Lifetime> lifetimes_;
  BufferIds occupants_;  ///< By block: the latest.
};

}  // namespace

void share_blocks(Plan& plan, MemoryMode mode) {
  for (PlacedBuffer& buffer : plan.buffers) buffer.lasts = !buffer.needs_block();
  BlockAssigner assigner(plan, mode);
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    for (const BufferId id : plan.steps[i].writes) {
      if (plan.buffers[id].needs_block()) assigner.assign(id, i);
    }
  }
}

void give_each_buffer_a_block(Plan& plan) {
  for (PlacedBuffer& buffer : plan.buffers) {
    if (!buffer.needs_block()) continue;
    buffer.block = plan.blocks.size();
    plan.blocks.push_back({aligned_bytes(buffer.shape), false});
  }
}

}  // namespace edgepipe::optimizer
