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
  const std::set<BufferId> used = used_buffers(plan);
  for (Step& step : plan.steps) {
    if (step.is_transfer) keep_used_planes(step, used);
  }
  std::erase_if(plan.steps, [&](const Step& step) { return !writes_any(step, used); });
}

}  // namespace edgepipe::optimizer
