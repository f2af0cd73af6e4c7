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
  std::set<std::size_t> turns;  ///< In which it is used. Only one frame is in each at a time.
  bool is_used_out_of_turn = false;

  bool suits_all_frames() const { return turns.size() == 1 && !is_used_out_of_turn; }
};

/// The CPU ends one frame before it starts the next, so a whole frame is one turn there.
std::vector<Lifetime> find_lifetimes(const Plan& plan, MemoryMode mode) {
  const bool is_gpu = mode != MemoryMode::host;
  std::vector<Lifetime> lifetimes(plan.buffers.size());
  for (const StepBatch& batch : plan.batches) {
    for (std::size_t i = batch.first; i < batch.end; ++i) {
      for (const BufferId id : joined(plan.steps[i].reads, plan.steps[i].writes)) {
        Lifetime& lifetime = lifetimes[root_of(plan, id)];
        lifetime.last_step = i;
        lifetime.turns.insert(is_gpu ? batch.first : 0);
        if (is_gpu && !batch.takes_turns) lifetime.is_used_out_of_turn = true;
      }
    }
  }
  for (const BufferId id : wanted_buffers(plan)) {
    lifetimes[id].last_step = plan.steps.size();
    lifetimes[id].is_used_out_of_turn = is_gpu;
  }
  return lifetimes;
}

class BlockAssigner {
 public:
  BlockAssigner(Plan& plan, MemoryMode mode)
      : plan_(plan), mode_(mode), lifetimes_(find_lifetimes(plan, mode)) {}

  void assign(BufferId id, std::size_t step) {
    const std::size_t bytes = aligned_bytes(plan_.buffers[id].shape);
    const Block needed{bytes, lifetimes_[id].suits_all_frames()};
    const std::size_t index = cheapest_block(needed, lifetimes_[id], step);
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
    plan_.buffers[id].lasts = !block.is_common || mode_ == MemoryMode::host;
  }

 private:
  /// The free one that has to grow least, and then the smallest; or the index of a new one.
  std::size_t cheapest_block(const Block& needed, const Lifetime& lifetime,
                             std::size_t step) const {
    const auto cost = [&](std::size_t index) {
      const std::size_t bytes = plan_.blocks[index].bytes;
      return std::tuple(std::max(bytes, needed.bytes) - bytes, bytes);
    };
    std::size_t best = plan_.blocks.size();
    for (std::size_t i = 0; i < plan_.blocks.size(); ++i) {
      const Block& block = plan_.blocks[i];
      const Lifetime& occupant = lifetimes_[occupants_[i]];
      // A block that each frame has is not grown for a buffer that all could share.
      const bool suits = block.is_common ? needed.is_common && occupant.turns == lifetime.turns
                                         : !needed.is_common || block.bytes >= needed.bytes;
      const bool is_free = occupant.last_step < step;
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
