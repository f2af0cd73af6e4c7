#include <algorithm>
#include <cmath>

#include "kernels/canny.hpp"
#include "kernels/canny_marks.hpp"
#include "kernels/cuda/byte_taps.cuh"
#include "kernels/cuda/stencil.cuh"
#include "kernels/sobel.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kPatchRows = 8;
constexpr int kColumns = kChunkBytes + 2;  ///< A thread's own, and one on either side.

struct Thresholds {
  int low;
  int high;
};

struct Gradients {
  int x[kColumns];
  int y[kColumns];
};

template <int Size>
class SobelTaps {
 public:
  SobelTaps() {
    for (int y = 0; y < Size; ++y) {
      int for_x[Size];
      int for_y[Size];
      for (int x = 0; x < Size; ++x) {
        for_x[x] = Sobel::smoothing(Size, y) * Sobel::derivative(Size, x);
        for_y[x] = Sobel::derivative(Size, y) * Sobel::smoothing(Size, x);
      }
      for_x_[y] = {for_x, Size};
      for_y_[y] = {for_y, Size};
    }
  }

  template <typename Tile>
  __device__ __forceinline__ Gradients apply(const Tile& tile, int top) const {
    Gradients sums{};
#pragma unroll
    for (int y = 0; y < Size; ++y) {
      const auto row = tile.row(top + y);
#pragma unroll
      for (int x = 0; x < kColumns; ++x) {
        sums.x[x] = for_x_[y].apply(row, x, sums.x[x]);
        if (y != Size / 2) sums.y[x] = for_y_[y].apply(row, x, sums.y[x]);
      }
    }
    return sums;
  }

 private:
  RowTaps<Size, std::int8_t> for_x_[Size];
  RowTaps<Size, std::int8_t> for_y_[Size];
};

/// What the magnitude at `x` of the middle row must exceed to be a ridge, by OpenCV's rule.
__device__ __forceinline__ int rival_of(const int (&rows)[3][kColumns], int x, int gx, int gy) {
  constexpr int kTangent = 13573;  // Of 22.5 degrees, out of 2^15.
  const int rise = abs(gy) << 15;
  int rival =
      (gx ^ gy) < 0 ? max(rows[0][x + 1], rows[2][x - 1]) : max(rows[0][x - 1], rows[2][x + 1]);
  if (rise < abs(gx) * kTangent) rival = max(rows[1][x - 1], rows[1][x + 1] - 1);
  if (rise > abs(gx) * (kTangent + (2 << 15))) rival = max(rows[0][x], rows[2][x] - 1);
  return rival;
}

/// A bit for each pixel of a span.
struct Ridges {
  std::uint32_t weak = 0;  ///< The strong ones too.
  std::uint32_t strong = 0;
};

__device__ __forceinline__ Ridges find_ridges(const int (&rows)[3][kColumns],
                                              const Gradients& middle, Thresholds thresholds) {
  Ridges ridges;
#pragma unroll
  for (int x = kChunkBytes; x > 0; --x) {
    const int rival = rival_of(rows, x, middle.x[x], middle.y[x]);
    // Each comparison is the sign of a difference, shifted in from below.
    ridges.weak = __funnelshift_l(max(rival, thresholds.low) - rows[1][x], ridges.weak, 1);
    ridges.strong = __funnelshift_l(thresholds.high - rows[1][x], ridges.strong, 1);
  }
  ridges.strong &= ridges.weak;
  return ridges;
}

/// Outside the picture there is no gradient.
__device__ __forceinline__ void clear_outside(int (&row)[kColumns], bool is_leftmost, int inside) {
  if (is_leftmost) row[0] = 0;
  if (inside >= kColumns) return;
#pragma unroll
  for (int x = 0; x < kColumns; ++x) {
    if (x >= inside) row[x] = 0;
  }
}

/// Sorts a span's ridge pixels into sure and unsure runs, and makes each unsure one a set.
__device__ __forceinline__ void mark(const EdgeMarks& marks, int column, int y, Ridges ridges) {
  const auto [weak, strong] = ridges;
  // A carry runs from each strong bit to the end of its run.
  const auto upwards = [](std::uint32_t runs, std::uint32_t seeds) {
    return (((runs + seeds) ^ runs) & runs) | seeds;
  };
  const std::uint32_t sure = upwards(weak, strong) | __brev(upwards(__brev(weak), __brev(strong)));
  const std::uint32_t unsure = weak & ~sure;
  marks.spans[y * marks.columns + column] = {static_cast<std::uint16_t>(sure),
                                             static_cast<std::uint16_t>(unsure)};
  for (std::uint32_t starts = unsure & ~(unsure << 1); starts != 0; starts &= starts - 1) {
    const std::uint32_t node = marks.node(column, y, __ffs(static_cast<int>(starts)) - 1);
    marks.parent(node) = node;
  }
}

template <int Size, bool L2>
__global__ __launch_bounds__(kTileThreads) void ridge_kernel(
    ConstPlane source, const __grid_constant__ SobelTaps<Size> taps, Thresholds thresholds,
    EdgeMarks marks) {
  __shared__ Tile<Size + 2, 1, kPatchRows * kTileThreadRows, Border::replicate> tile;
  const int first_row = static_cast<int>(threadIdx.y) * kPatchRows;
  const int top = static_cast<int>(blockIdx.y) * kPatchRows * kTileThreadRows + first_row;
  const int column = static_cast<int>(blockIdx.x * kTileColumns + threadIdx.x);
  tile.load(source, static_cast<int>(blockIdx.x) * kTileBytes, top - first_row);
  if (column >= marks.columns) return;
  const int columns_inside = source.width - column * kChunkBytes + 1;

  int magnitudes[3][kColumns] = {};
  Gradients middle{};
#pragma unroll 1
  for (int y = -2; y < kPatchRows && top + y < source.height; ++y) {
    const Gradients below = taps.apply(tile, first_row + y + 2);
#pragma unroll
    for (int x = 0; x < kColumns; ++x) {
      magnitudes[0][x] = magnitudes[1][x];
      magnitudes[1][x] = magnitudes[2][x];
      magnitudes[2][x] = L2 ? below.x[x] * below.x[x] + below.y[x] * below.y[x]
                            : abs(below.x[x]) + abs(below.y[x]);
    }
    const int inside = top + y + 1 >= 0 && top + y + 1 < source.height ? columns_inside : 0;
    clear_outside(magnitudes[2], column == 0, inside);
    if (y >= 0) mark(marks, column, top + y, find_ridges(magnitudes, middle, thresholds));
    middle = below;
  }
}

int whole_threshold(double value, bool l2) {
  const double capped = std::min(value, 32767.0);
  return static_cast<int>(std::floor(l2 ? capped * capped : value));
}

}  // namespace

void canny(const Stream& stream, const ConstPlane& source, const Plane& target, const Canny& edges,
           const Plane& scratch) {
  const EdgeMarks marks(source, scratch);
  const Thresholds thresholds{whole_threshold(edges.low, edges.l2),
                              whole_threshold(edges.high, edges.l2)};
  with_constant<3, 5>(edges.size, [&](auto size) {
    constexpr int kSize = decltype(size)::value;
    const auto kernel = edges.l2 ? ridge_kernel<kSize, true> : ridge_kernel<kSize, false>;
    kernel<<<tile_grid(source, kPatchRows), dim3(kTileColumns, kTileThreadRows), 0, stream.cuda>>>(
        source, SobelTaps<kSize>(), thresholds, marks);
  });
  check_launch();
  link_edges(stream, marks, target);
}

}  // namespace edgepipe::kernels::cuda
