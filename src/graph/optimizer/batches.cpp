#include <algorithm>

#include "base/text.hpp"
#include "device/pool.hpp"
#include "graph/optimizer/flow.hpp"
#include "graph/optimizer/optimizer.hpp"

namespace edgepipe::optimizer {
namespace {

/// Fewer are queued faster one by one.
constexpr int kFewestReplayedLaunches = 2;

/// Runs each step on a stream that only counts. Like a GPU's, it never looks at the pixels.
void count_launches(Plan& plan) {
  alignas(kMemoryAlignment) static std::uint8_t nowhere = 0;
  const auto plane_of = [&](BufferId id) {
    return aligned_plane(plan.buffers[id].shape, &nowhere);
  };
  for (Step& step : plan.steps) {
    std::vector<ConstPlane> reads(step.reads.size());
    std::vector<Plane> writes(step.writes.size());
    std::ranges::transform(step.reads, reads.begin(), plane_of);
    std::ranges::transform(step.writes, writes.begin(), plane_of);
    step.run({{.launches = &step.launches}, reads, writes});
  }
}

/// A source's and an output's planes are elsewhere for each frame.
bool is_same_for_every_frame(const Plan& plan, const Step& step) {
  const auto stays = [&](BufferId id) {
    return plan.buffers[id].home == Home::device || plan.buffers[id].is_permanent();
  };
  return !step.is_transfer && !step.follows_time && std::ranges::all_of(step.reads, stays) &&
         std::ranges::all_of(step.writes, stays);
}

/// Each turn costs the CPU two calls. Without one, frames that share a kernel all end together and
/// leave the GPU idle, which does no harm only when nothing follows.
bool needs_turn(const Plan& plan, std::size_t index) {
  const Step& step = plan.steps[index];
  const auto is_kept = [&](BufferId id) { return plan.buffers[id].role == BufferRole::kept; };
  return !step.is_transfer && (index + 1 < plan.steps.size() ||
                               std::ranges::any_of(joined(step.reads, step.writes), is_kept));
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
          .takes_turns = is_replayed || needs_turn(plan, first),
          .is_replayed = is_replayed};
}

}  // namespace

void batch_steps(Plan& plan) {
  count_launches(plan);
  for (std::size_t first = 0; first < plan.steps.size(); first = plan.batches.back().end)
    plan.batches.push_back(batch_from(plan, first));
}

void give_each_step_a_batch(Plan& plan) {
  count_launches(plan);
  for (std::size_t i = 0; i < plan.steps.size(); ++i) plan.batches.push_back({i, i + 1});
}

}  // namespace edgepipe::optimizer
