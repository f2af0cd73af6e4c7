#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/geometry/reorient.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// A thread turns its patch in its registers.
template <int Channels, bool Transposes>
struct Reorient {
  static constexpr int kWidth = kChunkBytes / Channels;
  static constexpr int kHeight = Transposes ? kWidth : 4;
  static constexpr int kWords = kWidth * Channels / 4;
  using Row = PackedRun<kWidth, Channels>;

  Reorient(const ConstPlane& source, const Plane& target, Orientation orientation)
      : source(source), target(target), mirrors_x(orientation.mirrors_x) {
    if (!orientation.mirrors_y) return;
    this->source.data = source.row(source.height - 1);
    this->source.stride = -source.stride;
  }

  ConstPlane source;
  Plane target;
  bool mirrors_x;

  static __device__ __forceinline__ Row reversed(const Row& row) {
    constexpr int kOrder = 0x3210 ^ 0x1111 * (4 - Channels);
    Row result;
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      result.words[i] = __byte_perm(row.words[kWords - 1 - i], 0, kOrder);
    return result;
  }

  static __device__ __forceinline__ void drop_first_pixel(Row& row) {
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      row.words[i] = __funnelshift_rc(row.words[i], row.words[(i + 1) % kWords], 8 * Channels);
  }

  /// From the mirrored source. What lies past its edges is never stored.
  __device__ __forceinline__ void load(int x, int y, Row (&rows)[kHeight]) const {
    const int start = mirrors_x ? source.width - x - kWidth : x;
    Row::load_rows(source, max(start, 0), y, rows);
    if (!mirrors_x) return;
#pragma unroll
    for (Row& row : rows) row = reversed(row);
#pragma unroll 1
    for (int missing = start; missing < 0; ++missing) {
#pragma unroll
      for (Row& row : rows) drop_first_pixel(row);
    }
  }

  static __device__ __forceinline__ Row column(const Row (&rows)[kHeight], int x) {
    Row result;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      const auto word = [&](int row) {
        return rows[i * 4 / Channels + row].words[x * Channels / 4];
      };
      if constexpr (Channels == 1) {
        const std::uint32_t four[] = {word(0), word(1), word(2), word(3)};
        result.words[i] = interleaved<4>(four).words[x % 4];
      } else if constexpr (Channels == 2) {
        result.words[i] = __byte_perm(word(0), word(1), x % 2 == 0 ? 0x5410 : 0x7632);
      } else {
        result.words[i] = word(0);
      }
    }
    return result;
  }

  template <typename Writer>
  __device__ __forceinline__ void operator()(int x, int y, const Writer& writer) const {
    Row rows[kHeight];
    load(Transposes ? y : x, Transposes ? x : y, rows);
    if constexpr (Transposes) {
#pragma unroll
      for (int row = 0; row < kHeight; ++row) writer.store(column(rows, row), target, x, y + row);
    } else {
      writer.store_rows(rows, target, x, y);
    }
  }
};

template <int Channels>
using Mirror = Reorient<Channels, false>;
template <int Channels>
using Turn = Reorient<Channels, true>;

}  // namespace

void reorient(const Stream& stream, const PlaneJobs& jobs, Orientation orientation) {
  const PerPlane<Orientation> both{orientation, orientation};
  if (orientation.transposes) return cuda::patch_planes<Turn>(stream, jobs, both);
  cuda::patch_planes<Mirror>(stream, jobs, both);
}

}  // namespace edgepipe::kernels::cuda
