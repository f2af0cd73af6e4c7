#include <algorithm>

#include "graph/optimizer/flow.hpp"
#include "graph/optimizer/optimizer.hpp"

namespace edgepipe::optimizer {
namespace {

/// Fewer are queued faster one by one.
constexpr int kFewestReplayedLaunches = 2;

/// A source's and an output's planes are elsewhere for each frame.
bool is_same_for_every_frame(const Plan& plan, const Step& step) {
  const auto stays = [&](BufferId id) {
    return plan.buffers[id].home == Home::device || plan.buffers[id].is_permanent();
  };
  return !step.is_transfer && !step.follows_time && std::ranges::all_of(step.reads, stays) &&
         std::ranges::all_of(step.writes, stays);
}

/// The longest that starts here and is worth replaying, or else this one step.
StepBatch batch_from(const Plan& plan, std::size_t first) {
  std::size_t end = first;
  int launches = 0;
  for (; end < plan.steps.size() && is_same_for_every_frame(plan, plan.steps[end]); ++end)
    launches += plan.steps[end].launches;
  const bool is_replayed = launches >= kFewestReplayedLaunches;
  return {.first = first,
          .end = is_replayed ? end : first + 1,
          .takes_turns = !plan.steps[first].is_transfer,
          .is_replayed = is_replayed};
}

}  // namespace

void batch_steps(Plan& plan) {
  for (std::size_t first = 0; first < plan.steps.size(); first = plan.batches.back().end)
    plan.batches.push_back(batch_from(plan, first));
}

void give_each_step_a_batch(Plan& plan) {
  for (std::size_t i = 0; i < plan.steps.size(); ++i) plan.batches.push_back({i, i + 1});
}

}  // namespace edgepipe::optimizer
