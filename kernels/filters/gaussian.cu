#include "kernels/filters/cuda/separable.cuh"
#include "kernels/filters/gaussian.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// The sums are out of 65536, and start at the half that rounds them.
template <int Size>
struct GaussianFilter : SeparableTaps<Size, std::uint8_t> {
  explicit GaussianFilter(const Gaussian& blur)
      : SeparableTaps<Size, std::uint8_t>(blur.taps, blur.taps, 1 << 15) {}

  static __device__ __forceinline__ std::uint32_t finish(const int* sums) {
    return bytes_at<2>(sums[0], sums[1], sums[2], sums[3]);
  }
};

/// The taps that sizes 3 and 5 have without a sigma are whole sixteenths, so even the final sums
/// fit 16 bits. With two to a word, down the columns first, that is faster than the tensor cores.
template <int Size>
struct Binomial {
  static constexpr int kSize = Size;
  static constexpr int kPatchRows = 8;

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

  /// The symmetric sum of `value(0)` to `value(Size - 1)`.
  template <typename Value>
  static __device__ __forceinline__ std::uint32_t weigh(const Value& value) {
    std::uint32_t sum = weight(Size / 2) * value(Size / 2);
#pragma unroll
    for (int tap = 0; tap < Size / 2; ++tap)
      sum += weight(tap) * (value(tap) + value(Size - 1 - tap));
    return sum;
  }

  template <int Channels>
  static __device__ __forceinline__ uint4 across(const std::uint32_t* columns) {
    std::uint32_t sums[kChunkBytes / 2];
#pragma unroll
    for (int i = 0; i < kChunkBytes / 2; ++i) {
      sums[i] = 0x00800080 + weigh([&](int tap) {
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

template <int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(const Binomial<Size>& filter,
                                           const Tile<Size, Channels, Rows>& tile, int first_row,
                                           PatchWriter& writer) {
  constexpr int kInputRows = Binomial<Size>::kPatchRows + Size - 1;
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
      columns[i] = filter.weigh([&](int tap) { return pairs[top + tap][i]; });
    }
    writer.write(filter.template across<Channels>(columns));
  }
}

}  // namespace

void gaussian(const Stream& stream, const PlaneJobs& jobs, const Gaussian& blur) {
  if (Binomial<3>::match(blur) || Binomial<5>::match(blur))
    return run_filter<Stencil, Binomial, 3, 5>(stream, jobs, blur.size());
  run_filter<Separable, GaussianFilter, 5, 11, 17, kMaxGaussianSize>(stream, jobs, blur.size(),
                                                                     blur);
}

}  // namespace edgepipe::kernels::cuda
