#pragma once

#include <set>

#include "graph/plan.hpp"
#include "stages/support/filter.hpp"

/// What the passes ask of a plan. Steps are named by their index.
namespace edgepipe::optimizer {

/// The buffers that outputs, other lanes and results take.
std::set<BufferId> wanted_buffers(const Plan& plan);

/// Those, and all that they are made from.
std::set<BufferId> used_buffers(const Plan& plan);

bool writes_any(const Step& step, const std::set<BufferId>& buffers);

/// Nothing for a source's plane, a constant or a view.
std::optional<std::size_t> writer_of(const Plan& plan, BufferId id);

std::vector<std::size_t> readers_of(const Plan& plan, BufferId id);

/// The step whose first read it is, if nothing else has any use for it.
std::optional<std::size_t> only_user_of(const Plan& plan, BufferId id);

/// The buffer whose memory it lies in: itself, unless it is a view.
BufferId root_of(const Plan& plan, BufferId id);

/// Whether kernels may gather from it, and read it more than once.
bool is_cached(const Plan& plan, BufferId id, MemoryMode mode);

/// Whether what reads `made` may read `stand_in` in its place.
bool can_replace(const Plan& plan, BufferId made, BufferId stand_in, MemoryMode mode);

void replace_reads(Plan& plan, BufferId old, BufferId replacement);

bool is_lookup(const Step& step);

/// Removes a step whose work another has taken over.
void absorb(Plan& plan, std::size_t taker, std::size_t taken);

void remove_step(Plan& plan, std::size_t index);

}  // namespace edgepipe::optimizer
