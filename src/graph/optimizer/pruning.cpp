#include <algorithm>

#include "graph/optimizer/flow.hpp"
#include "graph/optimizer/optimizer.hpp"

namespace edgepipe::optimizer {
namespace {

void keep_used_planes(Step& transfer, const std::set<BufferId>& used) {
  BufferIds reads;
  for (std::size_t i = 0; i < transfer.writes.size(); ++i) {
    if (used.contains(transfer.writes[i])) reads.push_back(transfer.reads[i]);
  }
  transfer.reads = std::move(reads);
  std::erase_if(transfer.writes, [&](BufferId id) { return !used.contains(id); });
}

}  // namespace

void prune(Plan& plan) {
  std::set<BufferId> used = wanted_buffers(plan);
  const auto is_unused = [&](const Step& step) {
    return std::ranges::none_of(step.writes, [&](BufferId id) { return used.contains(id); });
  };
  for (std::size_t i = plan.steps.size(); i-- > 0;) {
    Step& step = plan.steps[i];
    if (step.is_transfer) keep_used_planes(step, used);
    if (!is_unused(step)) used.insert(step.reads.begin(), step.reads.end());
  }
  std::erase_if(plan.steps, is_unused);
}

}  // namespace edgepipe::optimizer
