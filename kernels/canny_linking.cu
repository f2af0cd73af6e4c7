// A node's parent is never a larger one, so the threads may link and shorten paths in any order.

#include "kernels/canny_marks.hpp"
#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/cuda/stencil.cuh"

namespace edgepipe::kernels::cuda {
namespace {

using Span = EdgeMarks::Span;

__device__ __forceinline__ volatile std::uint32_t& shared_parent(const EdgeMarks& marks,
                                                                 std::uint32_t node) {
  return marks.parent(node);
}

__device__ __forceinline__ std::uint32_t parent_of(const EdgeMarks& marks, std::uint32_t node) {
  return node == 0 ? 0 : shared_parent(marks, node);
}

__device__ std::uint32_t root_of(const EdgeMarks& marks, std::uint32_t node) {
  for (std::uint32_t parent = parent_of(marks, node); parent != node;) {
    const std::uint32_t grandparent = parent_of(marks, parent);
    if (grandparent != parent) shared_parent(marks, node) = grandparent;
    node = parent;
    parent = grandparent;
  }
  return node;
}

__device__ void unite(const EdgeMarks& marks, std::uint32_t a, std::uint32_t b) {
  while (a != b) {
    const std::uint32_t later = max(a, b);
    const std::uint32_t earlier = min(a, b);
    const std::uint32_t before = atomicCAS(&marks.parent(later), later, earlier);
    if (before == later) return;
    a = root_of(marks, before);
    b = root_of(marks, earlier);
  }
}

/// Takes the lowest run out of `runs`, and returns it.
__device__ __forceinline__ std::uint32_t take_run(std::uint32_t& runs) {
  const std::uint32_t run = runs & ~(runs + (runs & -runs));
  runs ^= run;
  return run;
}

__device__ __forceinline__ std::uint32_t node_of(const EdgeMarks& marks, int column, int y,
                                                 std::uint32_t run) {
  return marks.node(column, y, __ffs(static_cast<int>(run)) - 1);
}

/// Unites each unsure run with the sure pixels around it, and with the unsure ones before it.
struct LinkRuns {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  EdgeMarks marks;

  __device__ __forceinline__ Span span(int column, int y) const {
    const bool is_inside = column >= 0 && column < marks.columns && y >= 0 && y < marks.rows;
    return is_inside ? marks.spans[y * marks.columns + column] : Span{};
  }

  /// The pixels of a span that touch `pixels` of the one that lies `side` spans to its right.
  static __device__ __forceinline__ std::uint32_t touching(std::uint32_t pixels, int side) {
    if (side == 0) return pixels | pixels << 1 | pixels >> 1;
    return side < 0 ? pixels >> 15 : (pixels & 1) << 15;
  }

  __device__ __forceinline__ void operator()(int column, int y) const {
    const std::uint32_t unsure = span(column, y).unsure;
    if (unsure == 0) return;
    std::uint32_t near_sure = 0;
    std::uint32_t earlier[4];  // The three spans above, and the one to the left.
#pragma unroll
    for (int i = 0; i < 9; ++i) {
      const Span other = span(column + i % 3 - 1, y + i / 3 - 1);
      near_sure |= touching(other.sure, i % 3 - 1);
      if (i < 4) earlier[i] = other.unsure;
    }
    for (std::uint32_t runs = unsure; runs != 0;) {
      const std::uint32_t run = take_run(runs);
      const std::uint32_t node = node_of(marks, column, y, run);
      if ((run & near_sure) != 0) unite(marks, node, 0);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int side = i % 3 - 1;
        for (std::uint32_t others = earlier[i]; (touching(others, side) & run) != 0;) {
          const std::uint32_t other = take_run(others);
          if ((touching(other, side) & run) == 0) continue;
          unite(marks, node, node_of(marks, column + side, y + i / 3 - 1, other));
        }
      }
    }
  }
};

struct DrawEdges {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  EdgeMarks marks;
  Plane target;

  __device__ __forceinline__ void operator()(int column, int y) const {
    const Span span = marks.spans[y * marks.columns + column];
    std::uint32_t edges = span.sure;
    for (std::uint32_t runs = span.unsure; runs != 0;) {
      const std::uint32_t run = take_run(runs);
      if (root_of(marks, node_of(marks, column, y, run)) == 0) edges |= run;
    }
    const auto bytes = [&](int first) {
      return ((edges >> first & 15) * 0x00204081 & 0x01010101) * 255;
    };
    PatchWriter(target, column * EdgeMarks::kSpan, y)
        .write({bytes(0), bytes(4), bytes(8), bytes(12)});
  }
};

}  // namespace

void link_edges(const Stream& stream, const EdgeMarks& marks, const Plane& target) {
  const PlaneShape spans{marks.columns, marks.rows};
  cuda::for_each_patch(stream, spans, LinkRuns{marks});
  cuda::for_each_patch(stream, spans, DrawEdges{marks, target});
}

}  // namespace edgepipe::kernels::cuda
