// A node's parent is never a larger one, so the threads may link and shorten paths in any order.
// Runs are listed before they are worked on, since most spans have none and a few have many.

#include "kernels/canny_marks.hpp"
#include "kernels/cuda/bit_runs.cuh"
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/column_writer.cuh"

namespace edgepipe::kernels::cuda {
namespace {

using Span = EdgeMarks::Span;

constexpr int kSpan = EdgeMarks::kSpan;
constexpr int kColumns = EdgeMarks::kTileColumns;
constexpr int kRows = EdgeMarks::kTileRows;
constexpr int kWidth = kColumns * kSpan;
constexpr int kSettlingThreads = 256;
constexpr int kOpenThreads = 128;

/// Bit 1 of a window is its span's first pixel; bits 0 and 17 belong to the spans beside it.
template <typename BitsOf>
__device__ __forceinline__ std::uint32_t window(int column, const BitsOf& bits_of) {
  return bits_of(column - 1) >> 15 | bits_of(column) << 1 | (bits_of(column + 1) & 1) << 17;
}

/// The first pixel of the run that has pixel `x`, which lies in this span.
__device__ __forceinline__ int start_of_run(Span span, unsigned x) {
  return static_cast<int>(x / kSpan * kSpan) +
         highest_bit(run_starts(span.unsure) & ((2U << x % kSpan) - 1));
}

/// An unsure run, placed within its tile.
struct TileRun {
  __device__ __forceinline__ explicit TileRun(unsigned start)
      : x(start % kWidth), y(static_cast<int>(start / kWidth)) {}

  __device__ __forceinline__ int column() const { return static_cast<int>(x / kSpan); }

  __device__ __forceinline__ std::uint32_t bits_in(Span span) const {
    std::uint32_t rest = span.unsure & (~0U << x % kSpan);
    return take_run(rest);
  }

  __device__ __forceinline__ bool is_at_border(std::uint32_t bits) const {
    return x == 0 || y == 0 || y == kRows - 1 || (column() == kColumns - 1 && bits >> 15 != 0);
  }

  unsigned x;
  int y;
};

/// One tile's hysteresis, in shared memory. Each step is for the whole block, which synchronises
/// between them.
class TileHysteresis {
 public:
  __device__ __forceinline__ void load(const EdgeMarks& marks, int2 corner) {
    for (int i = thread_in_block(); i < (kRows + 2) * (kColumns + 2); i += kSettlingThreads) {
      const int column = i % (kColumns + 2) - 1;
      const int y = i / (kColumns + 2) - 1;
      const bool is_inside = column >= 0 && column < kColumns && y >= 0 && y < kRows &&
                             marks.has(corner.x + column, corner.y + y);
      span(column, y) = is_inside ? marks.span(corner.x + column, corner.y + y) : Span{};
    }
    if (thread_in_block() < kOpenWords) is_open_[thread_in_block()] = 0;
    if (thread_in_block() == 0) parents_[0] = listed_ = left_open_ = 0;
  }

  /// Makes each unsure run a set, or joins it to the sure ones if it touches any.
  __device__ __forceinline__ void list(int column, int y) {
    const Span own = span(column, y);
    settled_[y][column] = own.sure;
    if (own.unsure == 0) return;
    const std::uint32_t sure = window(column, [&](int at) -> std::uint32_t {
      return span(at, y - 1).sure | span(at, y).sure | span(at, y + 1).sure;
    });
    const std::uint32_t seeded = seeded_runs(own.unsure, widened(sure) >> 1);
    std::uint32_t starts = run_starts(own.unsure);
    for (std::uint32_t at = atomicAdd(&listed_, __popc(starts)); starts != 0; ++at) {
      const int bit = highest_bit(starts);
      starts ^= 1U << bit;
      const unsigned start = y * kWidth + column * kSpan + bit;
      starts_[at] = static_cast<std::uint16_t>(start);
      parents_[node(start)] = (seeded >> bit & 1) != 0 ? 0 : node(start);
    }
  }

  __device__ __forceinline__ unsigned listed() const { return listed_; }
  __device__ __forceinline__ unsigned left_open() const { return left_open_; }

  /// Unites a run with the unsure ones above it and on its left.
  __device__ __forceinline__ void link(unsigned index) {
    constexpr int kLeft = 18;
    const TileRun run(starts_[index]);
    const std::uint32_t bits = run.bits_in(span(run.column(), run.y));
    const std::uint32_t above =
        window(run.column(), [&](int at) -> std::uint32_t { return span(at, run.y - 1).unsure; });
    std::uint32_t others = run_starts(above & widened(bits << 1)) |
                           (bits & span(run.column() - 1, run.y).unsure >> 15) << kLeft;
    while (others != 0) {
      const int bit = highest_bit(others);
      others ^= 1U << bit;
      const unsigned x = run.column() * kSpan - 1 + (bit == kLeft ? 0 : bit);
      const int y = bit == kLeft ? run.y : run.y - 1;
      const int start = start_of_run(span(static_cast<int>(x / kSpan), y), x);
      unite(node(starts_[index]), node(y * kWidth + start));
    }
  }

  __device__ __forceinline__ void find_root(unsigned index) {
    const TileRun run(starts_[index]);
    std::uint32_t root = node(starts_[index]);
    while (parents_[root] != root) root = parents_[root];
    roots_[index] = static_cast<std::uint16_t>(root);
    if (run.is_at_border(run.bits_in(span(run.column(), run.y))))
      atomicOr(&is_open_[root / 32], 1U << root % 32);
  }

  /// A run that is neither sure nor open by now is no edge.
  __device__ __forceinline__ void settle(unsigned index, const EdgeMarks& marks, int2 corner,
                                         EdgeMarks::OpenRuns& open) {
    const TileRun run(starts_[index]);
    const unsigned root = roots_[index];
    if (root != 0 && (is_open_[root / 32] >> root % 32 & 1) == 0) return;
    const std::uint32_t bits = run.bits_in(span(run.column(), run.y));
    atomicOr(&settled_[run.y][run.column()], root == 0 ? bits : bits << 16);
    if (root == 0) return;
    const auto in_picture = [&](const TileRun& at) {
      return marks.node(corner.x * kSpan + at.x, corner.y + at.y);
    };
    marks.parents[in_picture(run)] = in_picture(TileRun(2 * (root - 1)));
    open.starts[atomicAdd(&left_open_, 1)] = starts_[index];
  }

  __device__ __forceinline__ Span settled(int column, int y) const {
    const std::uint32_t both = settled_[y][column];
    return {static_cast<std::uint16_t>(both), static_cast<std::uint16_t>(both >> 16)};
  }

 private:
  static constexpr int kOpenWords = EdgeMarks::kRunsInTile / 32 + 1;

  /// In the same order as the picture's nodes.
  static __device__ __forceinline__ std::uint32_t node(unsigned start) { return 1 + start / 2; }

  __device__ __forceinline__ Span& span(int column, int y) { return spans_[y + 1][column + 1]; }

  /// Whoever takes a node from its parent goes on to unite that.
  __device__ __forceinline__ void unite(std::uint32_t a, std::uint32_t b) {
    while (a != b) {
      const std::uint32_t later = max(a, b);
      b = min(a, b);
      a = atomicMin(&parents_[later], b);
      if (a == later) return;
    }
  }

  Span spans_[kRows + 2][kColumns + 2];  ///< With empty ones around them.
  std::uint32_t settled_[kRows][kColumns];
  std::uint32_t parents_[1 + EdgeMarks::kRunsInTile];
  std::uint16_t starts_[EdgeMarks::kRunsInTile];
  std::uint16_t roots_[EdgeMarks::kRunsInTile];
  std::uint32_t is_open_[kOpenWords];
  std::uint32_t listed_;
  std::uint32_t left_open_;
};

/// Of the block's tile, in spans and rows.
__device__ __forceinline__ int2 tile_corner() {
  return {static_cast<int>(blockIdx.x) * kColumns, static_cast<int>(blockIdx.y) * kRows};
}

__device__ __forceinline__ EdgeMarks::OpenRuns& open_runs(const EdgeMarks& marks) {
  return marks.open[blockIdx.y * gridDim.x + blockIdx.x];
}

/// Draws a tile but for its open runs, which it lists.
__global__ __launch_bounds__(kSettlingThreads) void settling_kernel(EdgeMarks marks, Plane target) {
  __shared__ TileHysteresis tile;
  const int2 corner = tile_corner();
  const auto for_each = [](unsigned count, const auto& step) {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < count; i += kSettlingThreads) step(i);
    __syncthreads();
  };
  tile.load(marks, corner);
  __syncthreads();
  for_each(kColumns * kRows, [&](int i) { tile.list(i % kColumns, i / kColumns); });
  for_each(tile.listed(), [&](unsigned i) { tile.link(i); });
  for_each(tile.listed(), [&](unsigned i) { tile.find_root(i); });
  for_each(tile.listed(), [&](unsigned i) { tile.settle(i, marks, corner, open_runs(marks)); });
  if (threadIdx.x == 0) open_runs(marks).count = tile.left_open();

  for (unsigned i = threadIdx.x; i < kColumns * kRows; i += kSettlingThreads) {
    const int2 at{static_cast<int>(i % kColumns), static_cast<int>(i / kColumns)};
    if (!marks.has(corner.x + at.x, corner.y + at.y)) continue;
    const Span span = tile.settled(at.x, at.y);
    marks.span(corner.x + at.x, corner.y + at.y) = span;
    const auto bytes = [&](int first) {
      return ((span.sure >> first & 15U) * 0x00204081 & 0x01010101) * 255;
    };
    ColumnWriter<uint4>(target, (corner.x + at.x) * kSpan, corner.y + at.y)
        .write({bytes(0), bytes(4), bytes(8), bytes(12)});
  }
}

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

/// Unites the open runs with what they touch in other tiles.
__global__ __launch_bounds__(kOpenThreads) void linking_kernel(EdgeMarks marks) {
  constexpr int kWindow = 18;
  const int2 corner = tile_corner();
  const EdgeMarks::OpenRuns& open = open_runs(marks);
  for (unsigned i = threadIdx.x; i < open.count; i += kOpenThreads) {
    const TileRun run(open.starts[i]);
    const int column = corner.x + run.column();
    const int top = corner.y + run.y - 1;
    const std::uint32_t bits = run.bits_in(marks.span(column, top + 1));
    if (!run.is_at_border(bits)) continue;
    const std::uint32_t beside =
        (run.column() == 0 ? 1U : 0) | (run.column() == kColumns - 1 ? 1U << 17 : 0);
    std::uint64_t others = 0;
#pragma unroll
    for (int row = 0; row < 3; ++row) {
      const std::uint32_t ridges = window(column, [&](int at) -> std::uint32_t {
        const Span span = marks.has(at, top + row) ? marks.span(at, top + row) : Span{};
        return span.sure | span.unsure;
      });
      const bool is_in_tile = run.y + row > 0 && run.y + row <= kRows;
      const std::uint32_t touched = ridges & widened(bits << 1) & (is_in_tile ? beside : ~0U);
      others |= std::uint64_t{run_starts(touched)} << row * kWindow;
    }
    for (; others != 0; others &= others - 1) {
      const int bit = __ffsll(static_cast<long long>(others)) - 1;
      const unsigned x = column * kSpan - 1 + bit % kWindow;
      const int y = top + bit / kWindow;
      const Span span = marks.span(static_cast<int>(x / kSpan), y);
      const bool is_sure = (span.sure >> x % kSpan & 1) != 0;
      unite(marks, marks.node(corner.x * kSpan + run.x, top + 1),
            is_sure ? 0 : marks.node(start_of_run(span, x), y));
    }
  }
}

/// Draws the open runs that have turned out to be edges.
__global__ __launch_bounds__(kOpenThreads) void drawing_kernel(EdgeMarks marks, Plane target) {
  const int2 corner = tile_corner();
  const EdgeMarks::OpenRuns& open = open_runs(marks);
  for (unsigned i = threadIdx.x; i < open.count; i += kOpenThreads) {
    const TileRun run(open.starts[i]);
    const unsigned x = corner.x * kSpan + run.x;
    const int y = corner.y + run.y;
    if (root_of(marks, marks.node(x, y)) != 0) continue;
    const int length = __popc(run.bits_in(marks.span(corner.x + run.column(), y)));
    for (int at = 0; at < length; ++at) target.row(y)[x + at] = 255;
  }
}

}  // namespace

void link_edges(const Stream& stream, const EdgeMarks& marks, const Plane& target) {
  const PlaneShape tiles = EdgeMarks::tiles_over(target);
  const dim3 grid(tiles.width, tiles.height);
  settling_kernel<<<grid, kSettlingThreads, 0, stream.cuda>>>(marks, target);
  linking_kernel<<<grid, kOpenThreads, 0, stream.cuda>>>(marks);
  drawing_kernel<<<grid, kOpenThreads, 0, stream.cuda>>>(marks, target);
  check_launch();
}

}  // namespace edgepipe::kernels::cuda
