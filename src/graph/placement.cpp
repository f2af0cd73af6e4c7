#include <algorithm>

#include "graph/plan.hpp"
#include "kernels/copy.hpp"

namespace edgepipe {
namespace {

struct Use {
  int readers = 0;
  bool gathered = false;
  bool delivered = false;
};

std::vector<Use> survey(const Plan& plan) {
  std::vector<Use> uses(plan.buffers.size());
  for (const Step& step : plan.steps) {
    for (const BufferId id : step.reads) {
      uses[id].readers += 1;
      uses[id].gathered = uses[id].gathered || step.access == Access::gather;
    }
  }
  for (const PlannedOutput& output : plan.outputs) {
    for (const BufferId id : output.picture.planes) uses[id].delivered = true;
    if (const auto& findings = output.findings) uses[findings->buffer].delivered = true;
  }
  return uses;
}

/// Orin's GPU does not cache shared memory, so only one streaming read may go to it directly.
bool must_upload(const Use& use, MemoryMode mode) {
  if (mode == MemoryMode::mapped) return use.gathered || use.readers > 1;
  return mode == MemoryMode::copy && use.readers > 0;
}

/// Likewise a kernel may write there only what no other will read. Data takes atomics, and stays.
bool can_write_to_shared(const Buffer& buffer, const Use& use, MemoryMode mode) {
  if (mode == MemoryMode::host) return true;
  if (use.readers > 0) return false;
  return buffer.role == BufferRole::constant ||
         (mode == MemoryMode::mapped && buffer.role == BufferRole::pixels);
}

Step transfer(std::string operation) {
  const auto run = [](const Launch& launch) {
    for (std::size_t i = 0; i < launch.in.size(); ++i) {
      kernels::copy(launch.stream, launch.in[i], launch.out[i]);
    }
  };
  return {std::move(operation), Access::stream, {}, {}, run, /*is_transfer=*/true};
}

BufferId add_twin(Plan& plan, BufferId id, Home home) {
  PlacedBuffer twin = plan.buffers[id];
  twin.home = home;
  if (twin.role == BufferRole::source) twin.role = BufferRole::pixels;
  plan.buffers.push_back(std::move(twin));
  return plan.buffers.size() - 1;
}

void deliver_instead(Plan& plan, BufferId id, BufferId twin) {
  for (PlannedOutput& output : plan.outputs) {
    std::ranges::replace(output.picture.planes, id, twin);
    if (output.findings && output.findings->buffer == id) output.findings->buffer = twin;
  }
}

}  // namespace

void place_buffers(Plan& plan, MemoryMode mode) {
  const std::vector<Use> uses = survey(plan);
  Step upload = transfer("upload");
  Step download = transfer("download");

  for (BufferId id = 0; id < uses.size(); ++id) {
    const BufferRole role = plan.buffers[id].role;
    if (role == BufferRole::source) {
      // Outputs that want a source plane unchanged are handed the source's own.
      plan.buffers[id].home = Home::source;
      if (!must_upload(uses[id], mode)) continue;
      const BufferId twin = add_twin(plan, id, Home::device);
      for (Step& step : plan.steps) std::ranges::replace(step.reads, id, twin);
      upload.reads.push_back(id);
      upload.writes.push_back(twin);
    } else if (uses[id].delivered && can_write_to_shared(plan.buffers[id], uses[id], mode)) {
      plan.buffers[id].home = Home::shared;
    } else if (uses[id].delivered) {
      const BufferId twin = add_twin(plan, id, Home::shared);
      deliver_instead(plan, id, twin);
      if (role == BufferRole::constant) continue;
      download.reads.push_back(id);
      download.writes.push_back(twin);
    }
  }
  if (!upload.reads.empty()) plan.steps.insert(plan.steps.begin(), std::move(upload));
  if (!download.reads.empty()) plan.steps.push_back(std::move(download));
}

}  // namespace edgepipe
