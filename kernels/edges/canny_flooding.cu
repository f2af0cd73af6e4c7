// A warp floods a tile of bits in its registers, and goes on to each idle tile that the flood
// leads into. A busy one is marked, so that its own warp floods it again. No warp waits for
// another.

#include "kernels/cuda/bit_runs.cuh"
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/words.cuh"
#include "kernels/edges/canny_marks.hpp"

namespace edgepipe::kernels::cuda {
namespace {

using Patch = EdgeMarks::Patch;

constexpr int kRows = EdgeMarks::kBand;
constexpr int kWarps = 4;

/// A warp gives up after the time of this many rounds. At usual thresholds, photographs take half.
constexpr int kMostEffort = 192;
constexpr int kEffortOfVisit = 6;
static_assert(kMostEffort / kEffortOfVisit <= kLanes, "each lane holds one tile to visit");

/// A lane's band of two spans.
struct Bits {
  std::uint32_t rows[kRows];

  template <typename RowOf>
  static __device__ __forceinline__ Bits of(const RowOf& row_of) {
    Bits bits;
#pragma unroll
    for (int y = 0; y < kRows; ++y) bits.rows[y] = row_of(y);
    return bits;
  }

  /// For the whole warp: these bits, and those above and below them.
  __device__ __forceinline__ Bits heightened() const {
    const std::uint32_t above = __shfl_up_sync(~0U, rows[kRows - 1], 1);
    const std::uint32_t below = __shfl_down_sync(~0U, rows[0], 1);
    return of([&](int y) {
      return (y > 0 ? rows[y - 1] : above) | rows[y] | (y < kRows - 1 ? rows[y + 1] : below);
    });
  }

  __device__ __forceinline__ Bits turned_round() const {
    return of([&](int y) { return __brev(rows[kRows - 1 - y]); });
  }

  /// Spreads them along `ridges`, downwards and to the right. Returns whether any were added.
  __device__ __forceinline__ bool spread(const Bits& ridges, std::uint32_t above) {
    std::uint32_t added = 0;
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
      above = to_ends_of_runs(ridges.rows[y], widened(above | rows[y]) & ridges.rows[y]);
      added |= above ^ rows[y];
      rows[y] = above;
    }
    return added != 0;
  }
};

/// One visit to a tile, by a whole warp. The first and last lane only look at the tiles above and
/// below.
class Visit {
 public:
  __device__ __forceinline__ Visit(const EdgeMarks& marks, int tile)
      : marks_(marks),
        left_(tile % marks.tiles_across * EdgeMarks::kTileColumns),
        band_(tile / marks.tiles_across * EdgeMarks::kTileBands + lane() - 1),
        ridges_(load(marks.ridges, left_, left_ + 1)),
        before_(load(marks.sure, left_, left_ + 1)),
        sure_beside_(load_beside(marks.sure)),
        ridges_beside_(load_beside(marks.ridges)) {}

  /// Returns what is sure now.
  __device__ __forceinline__ Bits flood(int& effort) const {
    const Bits own =
        Bits::of([&](int y) { return before_.rows[y] | (is_inside() ? ridges_.rows[y] : 0); });
    const Bits own_turned = own.turned_round();
    const Bits seeds = sure_beside_.heightened();
    Bits sure = Bits::of([&](int y) { return before_.rows[y] | (seeds.rows[y] & own.rows[y]); });
    for (bool has_grown = true; has_grown && effort < kMostEffort; ++effort) {
      const bool down = sure.spread(own, __shfl_up_sync(~0U, sure.rows[kRows - 1], 1));
      sure = sure.turned_round();
      const bool up = sure.spread(own_turned, __shfl_down_sync(~0U, sure.rows[kRows - 1], 1));
      sure = sure.turned_round();
      has_grown = __any_sync(~0U, down || up ? 1 : 0) != 0;
    }
    return sure;
  }

  __device__ __forceinline__ void store(const Bits& sure) const {
#pragma unroll
    for (int i = 0; i < EdgeMarks::kTileColumns; ++i) {
      if (!is_inside() || !marks_.has(left_ + i, band_)) return;
      const auto two = [&](int y) {
        return __byte_perm(sure.rows[y], sure.rows[y + 1], 0x5410 + 0x2222 * i);
      };
      *reinterpret_cast<uint4*>(marks_.sure + marks_.index(left_ + i, band_)) = {two(0), two(2),
                                                                                 two(4), two(6)};
    }
  }

  /// The first nine lanes stand for the tiles around this one, in reading order. Tells each whether
  /// what has become sure leads into its tile.
  __device__ __forceinline__ bool leads_on(const Bits& sure) const {
    const Bits added = Bits::of([&](int y) { return sure.rows[y] ^ before_.rows[y]; }).heightened();
    std::uint32_t beside = 0;
#pragma unroll
    for (int y = 0; y < kRows; ++y)
      beside |= added.rows[y] & ridges_beside_.rows[y] & ~sure_beside_.rows[y];
    const auto unsure = [&](int y) {
      return widened(added.rows[y]) & ridges_.rows[y] & ~sure.rows[y];
    };
    const auto lanes_with = [](std::uint32_t bits) {
      return __ballot_sync(~0U, bits != 0 ? 1 : 0);
    };
    const std::uint32_t left = lanes_with(beside & 1);
    const std::uint32_t middle = lanes_with(unsure(0) | unsure(kRows - 1));
    const std::uint32_t right = lanes_with(beside >> 31);
    const auto choose = [](int index, std::uint32_t first, std::uint32_t second,
                           std::uint32_t third) {
      if (index == 0) return first;
      return index == 1 ? second : third;
    };
    return lane() < 9 && (choose(lane() % 3, left, middle, right) &
                          choose(lane() / 3, 1, 0x7ffffffe, 0x80000000)) != 0;
  }

  static __device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x); }

 private:
  static __device__ __forceinline__ bool is_inside() { return lane() > 0 && lane() < kLanes - 1; }

  /// Past the SM's own cache, which may not have seen what other SMs wrote.
  __device__ __forceinline__ Bits load(const Patch* patches, int low, int high) const {
    const auto patch = [&](int column) {
      if (!marks_.has(column, band_)) return uint4{};
      return __ldcg(reinterpret_cast<const uint4*>(patches + marks_.index(column, band_)));
    };
    const uint4 a = patch(low);
    const uint4 b = patch(high);
    const uint2 pairs[] = {{a.x, b.x}, {a.y, b.y}, {a.z, b.z}, {a.w, b.w}};
    return Bits::of([&](int y) {
      return __byte_perm(pairs[y / 2].x, pairs[y / 2].y, 0x5410 + 0x2222 * (y % 2));
    });
  }

  /// The pixels on either side of the tile, each moved into the column that it touches.
  __device__ __forceinline__ Bits load_beside(const Patch* patches) const {
    const Bits both = load(patches, left_ + EdgeMarks::kTileColumns, left_ - 1);
    return Bits::of([&](int y) { return __brev(both.rows[y]) & 0x80000001; });
  }

  const EdgeMarks& marks_;
  int left_;
  int band_;
  Bits ridges_;
  Bits before_;
  Bits sure_beside_;
  Bits ridges_beside_;
};

__global__ __launch_bounds__(kWarps* kLanes) void flooding_kernel(
    const __grid_constant__ EdgeMarks marks) {
  const int lane = Visit::lane();
  int queued = static_cast<int>(blockIdx.x * kWarps + threadIdx.y);
  int count = queued < marks.tiles() ? 1 : 0;
  int effort = 0;
  for (int next = 0; next < count; ++next, effort += kEffortOfVisit) {
    const int tile = __shfl_sync(~0U, queued, next);
    if (lane == 0) atomicExch(&marks.states[tile], EdgeMarks::flooding);
    __syncwarp();
    __threadfence();
    const Visit visit(marks, tile);
    const Bits sure = visit.flood(effort);
    visit.store(sure);
    if (effort + kEffortOfVisit >= kMostEffort) {
      if (lane == 0) atomicExch(marks.is_unsettled, 1);
      return;
    }
    __threadfence();
    __syncwarp();

    const bool is_led_into = visit.leads_on(sure);
    const int other = tile + (lane / 3 - 1) * marks.tiles_across + lane % 3 - 1;
    bool is_ours = false;
    if (lane == 4) {
      is_ours =
          atomicCAS(&marks.states[tile], EdgeMarks::flooding, EdgeMarks::idle) == EdgeMarks::due;
    } else if (is_led_into) {
      is_ours = atomicExch(&marks.states[other], EdgeMarks::due) == EdgeMarks::idle;
    }
    for (std::uint32_t lanes = __ballot_sync(~0U, is_ours ? 1 : 0); lanes != 0; ++count) {
      const int from = highest_bit(lanes);
      lanes ^= 1U << from;
      const int taken = __shfl_sync(~0U, other, from);
      if (lane == count) queued = taken;
    }
  }
}

}  // namespace

void flood_edges(const Stream& stream, const EdgeMarks& marks) {
  flooding_kernel<<<divide_up(marks.tiles(), kWarps), dim3(kLanes, kWarps), 0, stream.cuda>>>(
      marks);
  check_launch();
}

}  // namespace edgepipe::kernels::cuda
