#include "base/text.hpp"
#include "graph/optimizer/flow.hpp"
#include "graph/optimizer/optimizer.hpp"

namespace edgepipe::optimizer {
namespace {

bool are_luma_and_chroma(const Plan& plan, const Step& first, const Step& second) {
  const auto* luma = first.as<Filtering>();
  const auto* chroma = second.as<Filtering>();
  const auto channels = [&](const Step& step) {
    return plan.buffers[step.writes.front()].shape.channels;
  };
  return luma != nullptr && chroma != nullptr && luma->filter == chroma->filter &&
         first.owner == second.owner && channels(first) == 1 && channels(second) == 2;
}

void add_plane(Step& luma, const Step& chroma) {
  Filtering::Places places = chroma.as<Filtering>()->planes.front();
  places.source += luma.reads.size();
  places.target += luma.writes.size();
  if (places.before) *places.before += luma.reads.size();
  if (places.after) *places.after += luma.reads.size();
  luma.as<Filtering>()->planes.push_back(places);
  luma.reads = joined(std::move(luma.reads), chroma.reads);
  luma.writes = joined(std::move(luma.writes), chroma.writes);
  if (chroma.operation != luma.operation) luma.folded.push_back(chroma.description());
  luma.folded = joined(std::move(luma.folded), chroma.folded);
}

}  // namespace

void join_planes(Plan& plan) {
  for (std::size_t i = 1; i < plan.steps.size(); ++i) {
    if (!are_luma_and_chroma(plan, plan.steps[i - 1], plan.steps[i])) continue;
    add_plane(plan.steps[i - 1], plan.steps[i]);
    remove_step(plan, i);
  }
}

}  // namespace edgepipe::optimizer
