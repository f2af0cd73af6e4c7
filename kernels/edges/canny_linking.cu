// Where flooding has given up, a union-find links what is left, in a time that does not depend on
// how long an edge is. Each run of unsure pixels within a span is a node, and 0 stands for all sure
// ones. A node's parent is never a larger one, so threads may link and shorten paths in any order.

#include "kernels/cuda/bit_runs.cuh"
#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/edges/canny_marks.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kSpan = EdgeMarks::kSpan;
constexpr int kBand = EdgeMarks::kBand;
constexpr int kThreads = 512;

struct Span {
  __device__ __forceinline__ Span(const EdgeMarks& marks, int column, int y) {
    const int band = (y + kBand) / kBand - 1;
    if (!marks.has(column, band)) return;
    const int at = marks.index(column, band) * kBand + y % kBand;
    sure = reinterpret_cast<const std::uint16_t*>(marks.sure)[at];
    unsure = reinterpret_cast<const std::uint16_t*>(marks.ridges)[at] & ~sure;
    first_node = 1 + at * EdgeMarks::kRunsInSpan;
  }

  /// Of the run that has the highest of these bits.
  __device__ __forceinline__ std::uint32_t node(std::uint32_t bits) const {
    return first_node + highest_bit(run_starts(unsure) & ((2U << highest_bit(bits)) - 1)) / 2;
  }

  std::uint32_t sure = 0;
  std::uint32_t unsure = 0;
  std::uint32_t first_node = 0;
};

__device__ std::uint32_t root_of(const EdgeMarks& marks, std::uint32_t node) {
  volatile std::uint32_t* parents = marks.parents;
  for (std::uint32_t parent = parents[node]; parent != node;) {
    const std::uint32_t grandparent = parents[parent];
    if (grandparent != parent) parents[node] = grandparent;
    node = parent;
    parent = grandparent;
  }
  return node;
}

__device__ void unite(const EdgeMarks& marks, std::uint32_t a, std::uint32_t b) {
  while (a != b) {
    const std::uint32_t later = max(a, b);
    const std::uint32_t earlier = min(a, b);
    const std::uint32_t before = atomicCAS(&marks.parents[later], later, earlier);
    if (before == later) return;
    a = root_of(marks, before);
    b = root_of(marks, earlier);
  }
}

/// Calls `visit(column, y, span)` for those with unsure pixels, if flooding has given up.
template <typename Visit>
__device__ __forceinline__ void for_each_unsettled_span(const EdgeMarks& marks,
                                                        const Visit& visit) {
  if (*marks.is_unsettled == 0) return;
  const int rows = marks.bands * kBand;
  for (int i = static_cast<int>(blockIdx.x * kThreads + threadIdx.x); i < marks.columns * rows;
       i += static_cast<int>(gridDim.x) * kThreads) {
    const Span span(marks, i / rows, i % rows);
    if (span.unsure != 0) visit(i / rows, i % rows, span);
  }
}

__global__ __launch_bounds__(kThreads) void separating_kernel(EdgeMarks marks) {
  if (blockIdx.x == 0 && threadIdx.x == 0) marks.parents[0] = 0;
  for_each_unsettled_span(marks, [&](int /*column*/, int /*y*/, const Span& span) {
    for (std::uint32_t rest = span.unsure; rest != 0;) {
      const std::uint32_t node = span.node(take_run(rest));
      marks.parents[node] = node;
    }
  });
}

/// Unites each run with the sure pixels around it, and with the runs that come before it.
__global__ __launch_bounds__(kThreads) void linking_kernel(EdgeMarks marks) {
  for_each_unsettled_span(marks, [&](int column, int y, const Span& span) {
#pragma unroll 1
    for (int i = 0; i < 9; ++i) {
      const Span other(marks, column + i % 3 - 1, y + i / 3 - 1);
      for (std::uint32_t rest = span.unsure; rest != 0;) {
        const std::uint32_t run = take_run(rest);
        const auto near = static_cast<std::uint32_t>(
            std::uint64_t{widened(run << 1)} << (kSpan - 1) >> i % 3 * kSpan);
        if ((near & other.sure) != 0) unite(marks, span.node(run), 0);
        for (std::uint32_t touched = i < 4 ? near & other.unsure : 0; touched != 0;)
          unite(marks, span.node(run), other.node(take_run(touched)));
      }
    }
  });
}

struct DrawEdges {
  static constexpr int kWidth = kSpan;
  static constexpr int kHeight = kBand;

  EdgeMarks marks;
  Plane target;

  __device__ __forceinline__ void operator()(int x, int top) const {
    EdgeMarks::Patch edges = marks.sure[marks.index(x / kSpan, top / kBand)];
    if (*marks.is_unsettled != 0) add_linked(x / kSpan, top, edges);
    uint4 rows[kBand];
#pragma unroll
    for (int y = 0; y < kBand; ++y) {
      const auto bytes = [&](int first) {
        return ((edges.row(y) >> first & 15U) * 0x00204081 & 0x01010101) * 255;
      };
      rows[y] = {bytes(0), bytes(4), bytes(8), bytes(12)};
    }
    ColumnWriter<uint4>(target, x, top).write_all(rows);
  }

  __device__ __forceinline__ void add_linked(int column, int top, EdgeMarks::Patch& edges) const {
#pragma unroll 1
    for (int y = 0; y < kBand; ++y) {
      const Span span(marks, column, top + y);
      for (std::uint32_t rest = span.unsure; rest != 0;) {
        const std::uint32_t run = take_run(rest);
        if (root_of(marks, span.node(run)) == 0) edges.add_to_row(y, run);
      }
    }
  }
};

}  // namespace

void draw_edges(const Stream& stream, const EdgeMarks& marks, const Plane& target) {
  // As few blocks as fill the GPU, since they mostly have nothing to do.
  const int blocks = 3 * stream.multiprocessors;
  separating_kernel<<<blocks, kThreads, 0, stream.cuda>>>(marks);
  linking_kernel<<<blocks, kThreads, 0, stream.cuda>>>(marks);
  cuda::for_each_patch(stream, target, DrawEdges{marks, target});
}

}  // namespace edgepipe::kernels::cuda
