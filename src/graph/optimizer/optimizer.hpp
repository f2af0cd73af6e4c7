#pragma once

#include "graph/plan.hpp"

/// Passes over a plan whose buffers have their homes. None changes a byte of an output, or which
/// buffers the outputs take.
namespace edgepipe::optimizer {

/// Drops the steps, and the planes of transfers, that nothing uses.
void prune(Plan& plan);

/// Makes one lookup of two in a row, and none of one that changes nothing.
void compose_tables(Plan& plan, MemoryMode mode);

/// Has what reads a crop read the whole picture's memory.
void make_crops_views(Plan& plan, MemoryMode mode);

/// Has the kernel before or after a lookup do it in passing.
void fold_tables(Plan& plan, MemoryMode mode);

/// Has the kernel that makes a plane count it too.
void fold_counts(Plan& plan);

/// Makes one launch of a filter's luma and chroma.
void join_planes(Plan& plan);

/// Has the runs of kernels replayed that are the same for every frame.
void batch_steps(Plan& plan);

/// Gives a buffer's memory to another once its last reader is done. The steps must be in batches.
void share_blocks(Plan& plan, MemoryMode mode);

void give_each_step_a_batch(Plan& plan);
void give_each_buffer_a_block(Plan& plan);

inline void optimize(Plan& plan, MemoryMode mode) {
  prune(plan);
  compose_tables(plan, mode);
  make_crops_views(plan, mode);
  fold_tables(plan, mode);
  fold_counts(plan);
  join_planes(plan);
  batch_steps(plan);
  share_blocks(plan, mode);
}

inline void leave_plain(Plan& plan) {
  give_each_step_a_batch(plan);
  give_each_buffer_a_block(plan);
}

}  // namespace edgepipe::optimizer
