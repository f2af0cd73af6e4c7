#include "graph/optimizer/flow.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace edgepipe::optimizer {

std::set<BufferId> wanted_buffers(const Plan& plan) {
  std::set<BufferId> wanted;
  for (const auto* takers : {&plan.outputs, &plan.links}) {
    for (const PlannedOutput& output : *takers)
      wanted.insert(output.picture.planes.begin(), output.picture.planes.end());
  }
  for (const ResultReader& reader : plan.results) {
    if (reader.buffer) wanted.insert(*reader.buffer);
  }
  if (plan.keeps_last_picture && !plan.stages.empty()) {
    const BufferIds& last = plan.stages.back().picture.planes;
    wanted.insert(last.begin(), last.end());
  }
  return wanted;
}

std::set<BufferId> used_buffers(const Plan& plan) {
  std::set<BufferId> used = wanted_buffers(plan);
  for (std::size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = plan.steps[index];
    if (!writes_any(step, used)) continue;
    for (std::size_t i = 0; i < step.reads.size(); ++i) {
      if (!step.is_transfer || used.contains(step.writes[i])) used.insert(step.reads[i]);
    }
  }
  return used;
}

bool writes_any(const Step& step, const std::set<BufferId>& buffers) {
  return std::ranges::any_of(step.writes, [&](BufferId id) { return buffers.contains(id); });
}

std::optional<std::size_t> writer_of(const Plan& plan, BufferId id) {
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (std::ranges::count(plan.steps[i].writes, id) != 0) return i;
  }
  return std::nullopt;
}

std::vector<std::size_t> readers_of(const Plan& plan, BufferId id) {
  std::vector<std::size_t> readers;
  for (std::size_t i = 0; i < plan.steps.size(); ++i)
    readers.insert(readers.end(), std::ranges::count(plan.steps[i].reads, id), i);
  return readers;
}

std::optional<std::size_t> only_user_of(const Plan& plan, BufferId id) {
  const std::vector<std::size_t> readers = readers_of(plan, id);
  const auto shows_it = [&](const PlacedBuffer& other) {
    return other.view && other.view->of == id;
  };
  if (readers.size() != 1 || plan.steps[readers[0]].reads.front() != id ||
      wanted_buffers(plan).contains(id) || std::ranges::any_of(plan.buffers, shows_it)) {
    return std::nullopt;
  }
  return readers[0];
}

BufferId root_of(const Plan& plan, BufferId id) {
  const std::optional<PlacedBuffer::View>& view = plan.buffers[id].view;
  return view ? root_of(plan, view->of) : id;
}

bool is_cached(const Plan& plan, BufferId id, MemoryMode mode) {
  return mode == MemoryMode::host || plan.buffers[root_of(plan, id)].is_on_device();
}

bool can_replace(const Plan& plan, BufferId made, BufferId stand_in, MemoryMode mode) {
  return !wanted_buffers(plan).contains(made) && is_cached(plan, stand_in, mode);
}

void replace_reads(Plan& plan, BufferId old, BufferId replacement) {
  for (Step& step : plan.steps) std::ranges::replace(step.reads, old, replacement);
}

bool is_lookup(const Step& step) {
  const auto* filtering = step.as<Filtering>();
  return filtering != nullptr && filtering->is_lookup();
}

void absorb(Plan& plan, std::size_t taker, std::size_t taken) {
  const Step& step = plan.steps[taken];
  std::vector<std::string>& folded = plan.steps[taker].folded;
  folded = joined(joined(std::move(folded), {step.description()}), step.folded);
  remove_step(plan, taken);
}

void remove_step(Plan& plan, std::size_t index) {
  plan.steps.erase(plan.steps.begin() + static_cast<std::ptrdiff_t>(index));
}

}  // namespace edgepipe::optimizer
