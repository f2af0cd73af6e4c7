#include <algorithm>

#include "kernels/cuda/byte_taps.cuh"
#include "kernels/cuda/stencil.cuh"
#include "kernels/gaussian.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// The sums are out of 65536, and start at the half that rounds them.
struct GaussianRounding {
  static constexpr int kHalf = 1 << 15;

  static __device__ __forceinline__ std::uint32_t finish(const int* sums) {
    return __byte_perm(__byte_perm(sums[0], sums[1], 0x62), __byte_perm(sums[2], sums[3], 0x62),
                       0x5410);
  }
};

template <int Size>
struct LargeGaussian : GaussianRounding, SeparableBytes<Size, std::uint8_t> {
  explicit LargeGaussian(const Gaussian& blur)
      : SeparableBytes<Size, std::uint8_t>(blur.taps, blur.taps, kHalf) {}
};

/// The small sizes sum down the columns first, two pixels to a word. Rows the same distance from
/// the centre are added before they are multiplied, which spares the busiest pipe but needs all of
/// them in registers. `Taps` provides `weight(tap)` for the columns, and `across(columns)`.
template <typename Taps>
struct ColumnsFirst : Taps {
  static constexpr int kPatchRows = 8;
  using Taps::Taps;
};

/// The symmetric sum of `value(0)` to `value(Size - 1)`.
template <typename Taps, typename Value>
__device__ __forceinline__ std::uint32_t weigh(const Taps& taps, const Value& value) {
  constexpr int kRadius = Taps::kSize / 2;
  std::uint32_t sum = taps.weight(kRadius) * value(kRadius);
#pragma unroll
  for (int tap = 0; tap < kRadius; ++tap)
    sum += taps.weight(tap) * (value(tap) + value(2 * kRadius - tap));
  return sum;
}

template <int Size>
class AnyTaps : public GaussianRounding {
 public:
  static constexpr int kSize = Size;

  explicit AnyTaps(const Gaussian& blur) : paired_(blur.taps) {
    std::copy_n(blur.taps.begin(), Size, weights_);
  }

  __device__ __forceinline__ std::uint32_t weight(int tap) const { return weights_[tap]; }

  template <int Channels>
  __device__ __forceinline__ uint4 across(const std::uint32_t* columns) const {
    int sums[kChunkBytes];
#pragma unroll
    for (int i = 0; i < kChunkBytes; ++i) {
      const int pixel = i / Channels;
      sums[i] = kHalf;
#pragma unroll
      for (int pair = pixel / 2; pair <= pixel / 2 + Size / 2; ++pair) {
        sums[i] = paired_.apply(columns[pair * Channels + i % Channels], 2 * pair - pixel, sums[i]);
      }
    }
    return finish_chunk(*this, sums);
  }

 private:
  PairedTaps<Size, std::uint8_t> paired_;
  std::uint32_t weights_[Size];
};

/// The taps that sizes 3 and 5 have without a sigma are whole sixteenths, so even the final sums
/// fit 16 bits, and stay two to a word.
template <int Size>
struct BinomialTaps {
  static constexpr int kSize = Size;

  static EDGEPIPE_HOST_DEVICE std::uint32_t weight(int tap) {
    constexpr std::uint32_t kSixteenths[2][3] = {{4, 8}, {1, 4, 6}};
    return kSixteenths[Size / 5][tap];
  }

  static bool match(const Gaussian& blur) {
    bool same = blur.size() == Size;
    for (int tap = 0; same && tap <= Size / 2; ++tap)
      same = blur.taps[tap] == 16 * static_cast<int>(weight(tap));
    return same;
  }

  template <int Channels>
  __device__ __forceinline__ uint4 across(const std::uint32_t* columns) const {
    std::uint32_t sums[kChunkBytes / 2];
#pragma unroll
    for (int i = 0; i < kChunkBytes / 2; ++i) {
      sums[i] = 0x00800080 + weigh(*this, [&](int tap) {
                  const std::uint32_t* pair = columns + i + tap / 2 * Channels;
                  return tap % 2 == 0 ? pair[0] : __funnelshift_r(pair[0], pair[Channels], 16);
                });
    }
    // Each result is the high byte of its half.
    const auto word = [&](int i) {
      if constexpr (Channels < 4) {
        return __byte_perm(sums[2 * i], sums[2 * i + 1], Channels == 1 ? 0x7531 : 0x7351);
      } else {
        const std::uint32_t* pixel = sums + i / 2 * 4;
        const int half = 0x51 + 0x22 * (i % 2);
        return __byte_perm(__byte_perm(pixel[0], pixel[1], half),
                           __byte_perm(pixel[2], pixel[3], half), 0x5410);
      }
    };
    return {word(0), word(1), word(2), word(3)};
  }
};

template <int Size>
using SmallGaussian = ColumnsFirst<AnyTaps<Size>>;
template <int Size>
using BinomialGaussian = ColumnsFirst<BinomialTaps<Size>>;

template <typename Taps, int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(const ColumnsFirst<Taps>& filter,
                                           const Tile<Size, Channels, Rows>& tile, int first_row,
                                           PatchWriter& writer) {
  constexpr int kInputRows = ColumnsFirst<Taps>::kPatchRows + Size - 1;
  constexpr int kPairs = kChunkBytes / 2 + Size / 2 * Channels;  // Their channels take turns.

  std::uint32_t pairs[kInputRows][kPairs];
#pragma unroll
  for (int y = 0; y < kInputRows; ++y) {
    const auto row = tile.row(first_row + y);
#pragma unroll
    for (int i = 0; i < kPairs; ++i) pairs[y][i] = row.two(i % Channels, i / Channels * 2);
    const int top = y - (Size - 1);
    if (top < 0) continue;
    if (!writer.wants(top)) return;

    std::uint32_t columns[kPairs];
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      columns[i] = weigh(filter, [&](int tap) { return pairs[top + tap][i]; });
    }
    writer.write(filter.template across<Channels>(columns));
  }
}

}  // namespace

void gaussian(const Stream& stream, const PlaneJobs& jobs, const Gaussian& blur) {
  if (BinomialTaps<3>::match(blur) || BinomialTaps<5>::match(blur)) {
    run_stencil<BinomialGaussian, 3, 5>(stream, jobs, blur.size());
  } else if (blur.size() <= 5) {
    run_stencil<SmallGaussian, 3, 5>(stream, jobs, blur.size(), blur);
  } else {
    run_stencil<LargeGaussian, 7, 11, 15, 23, kMaxGaussianSize>(stream, jobs, blur.size(), blur);
  }
}

}  // namespace edgepipe::kernels::cuda
