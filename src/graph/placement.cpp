#include <algorithm>
#include <utility>

#include "graph/optimizer/flow.hpp"
#include "graph/plan.hpp"
#include "kernels/composition/copy.hpp"

namespace edgepipe {
namespace {

struct Use {
  int readers = 0;
  bool gathered = false;
  bool delivered = false;  ///< To an output that the CPU reads.
  int own_memories = 0;    ///< Of the outputs that want it in theirs.

  /// Whether it is one output's alone.
  bool has_one_taker() const { return !delivered && own_memories == 1; }
};

std::vector<Use> survey(const Plan& plan, MemoryMode mode) {
  std::vector<Use> uses(plan.buffers.size());
  const std::set<BufferId> used = optimizer::used_buffers(plan);
  for (const Step& step : plan.steps) {
    // It runs for snapshots alone, and may then read shared memory slowly.
    if (plan.is_optimized && mode == MemoryMode::mapped && !optimizer::writes_any(step, used))
      continue;
    for (const BufferId id : step.reads) {
      uses[id].readers += 1;
      uses[id].gathered = uses[id].gathered || step.access == Access::gather;
    }
  }
  for (const PlannedOutput& output : plan.outputs) {
    for (const BufferId id : output.picture.planes) {
      uses[id].own_memories += output.has_own_memory() ? 1 : 0;
      uses[id].delivered = uses[id].delivered || !output.has_own_memory();
    }
  }
  for (const PlannedOutput& link : plan.links) {
    for (const BufferId id : link.picture.planes) {
      uses[id].own_memories += 1;
      uses[id].delivered = uses[id].delivered || mode == MemoryMode::host;
    }
  }
  for (const ResultReader& reader : plan.results) {
    if (reader.buffer) uses[*reader.buffer].delivered = true;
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
  return {.operation = std::move(operation),
          .access = Access::stream,
          .reads = {},
          .writes = {},
          .work = for_each_plane(kernels::copy),
          .is_transfer = true};
}

BufferId add_twin(Plan& plan, BufferId id, Home home) {
  PlacedBuffer twin = plan.buffers[id];
  twin.home = home;
  if (twin.role == BufferRole::source) twin.role = BufferRole::pixels;
  plan.buffers.push_back(std::move(twin));
  return plan.buffers.size() - 1;
}

/// Has kernels write the output's planes straight into its own memory. A plane that none makes,
/// that lies in another output's already, or that `may_write_there` refuses, is copied there by
/// `fill`.
template <typename Predicate>
void move_into_output(Plan& plan, PlannedOutput& output, Step& fill,
                      const Predicate& may_write_there) {
  for (BufferId& id : output.picture.planes) {
    PlacedBuffer& buffer = plan.buffers[id];
    if (buffer.role == BufferRole::pixels && buffer.home != Home::surface && may_write_there(id)) {
      buffer.home = Home::surface;
      continue;
    }
    plan.buffers.push_back({{buffer.shape, BufferRole::pixels, {}}, Home::surface});
    fill.reads.push_back(std::exchange(id, plan.buffers.size() - 1));
    fill.writes.push_back(id);
  }
}

Step fill_surfaces(Plan& plan) {
  Step fill = transfer("copy to surface");
  for (PlannedOutput& output : plan.outputs) {
    if (output.in_surface)
      move_into_output(plan, output, fill, [](BufferId /*id*/) { return true; });
  }
  return fill;
}

/// What a kernel makes stays on the device for the next lane, and what came in is handed on as it
/// is. But a codec has few surfaces, so a plane in one is copied.
Step fill_links(Plan& plan) {
  Step fill = transfer("copy for the next lane");
  for (PlannedOutput& link : plan.links) {
    for (BufferId& id : link.picture.planes) {
      PlacedBuffer& buffer = plan.buffers[id];
      if (buffer.needs_block()) buffer.home = Home::link;
      if (buffer.home != Home::surface && (buffer.home != Home::source || !plan.source_in_surface))
        continue;
      plan.buffers.push_back({{buffer.shape, BufferRole::pixels, {}}, Home::link});
      fill.reads.push_back(std::exchange(id, plan.buffers.size() - 1));
      fill.writes.push_back(id);
    }
  }
  return fill;
}

void fill_rings(Plan& plan, MemoryMode mode) {
  const std::vector<Use> uses = survey(plan, mode);
  Step fill = transfer("copy to ring");
  // So a source's plane is uploaded first: CUDA copies from host to host with the CPU.
  fill.access = Access::gather;
  for (PlannedOutput& output : plan.outputs) {
    if (!output.in_ring) continue;
    move_into_output(plan, output, fill, [&](BufferId id) {
      return uses[id].has_one_taker() && can_write_to_shared(plan.buffers[id], uses[id], mode);
    });
  }
  if (!fill.reads.empty()) plan.steps.push_back(std::move(fill));
}

void upload_for_kernels(Plan& plan, BufferId id, Step& upload) {
  const BufferId twin = add_twin(plan, id, Home::device);
  for (Step& step : plan.steps) std::ranges::replace(step.reads, id, twin);
  upload.reads.push_back(id);
  upload.writes.push_back(twin);
}

void download_for_outputs(Plan& plan, BufferId id, Step& download) {
  const BufferId twin = add_twin(plan, id, Home::shared);
  for (PlannedOutput& output : plan.outputs) {
    if (output.has_own_memory()) continue;
    std::ranges::replace(output.picture.planes, id, twin);
  }
  for (ResultReader& reader : plan.results) {
    if (reader.buffer == id) reader.buffer = twin;
  }
  if (plan.buffers[id].role == BufferRole::constant) return;
  download.reads.push_back(id);
  download.writes.push_back(twin);
}

}  // namespace

void place_buffers(Plan& plan, MemoryMode mode) {
  fill_rings(plan, mode);
  const std::vector<Use> uses = survey(plan, mode);
  for (const BufferId id : plan.source.planes) plan.buffers[id].home = Home::source;
  Step upload = transfer("upload");
  Step fill = fill_surfaces(plan);
  Step hand_on = mode == MemoryMode::host ? Step{} : fill_links(plan);
  Step download = transfer("download");

  for (BufferId id = 0; id < uses.size(); ++id) {
    const Home home = plan.buffers[id].home;
    if (home == Home::source && !plan.buffers[id].comes_on_device) {
      // Outputs that want a source plane unchanged are handed the source's own.
      if (must_upload(uses[id], mode)) upload_for_kernels(plan, id, upload);
    } else if (!uses[id].delivered) {
      continue;
    } else if (home == Home::device && can_write_to_shared(plan.buffers[id], uses[id], mode)) {
      plan.buffers[id].home = Home::shared;
    } else {
      download_for_outputs(plan, id, download);
    }
  }
  if (!upload.reads.empty()) plan.steps.insert(plan.steps.begin(), std::move(upload));
  for (Step* step : {&fill, &hand_on, &download}) {
    if (!step->reads.empty()) plan.steps.push_back(std::move(*step));
  }
}

}  // namespace edgepipe
