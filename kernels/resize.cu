#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/resize.hpp"
#include "kernels/resize_area.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// A thread makes one word of several rows, so that it looks up its columns once. Texture units
/// are not used: their weights are coarser, and round differently.
template <int Channels>
struct BilinearResize {
  static constexpr int kWidth = 4 / Channels;
  static constexpr int kHeight = 8;

  ConstPlane source;
  Plane target;
  const BilinearTap* taps;

  __device__ __forceinline__ void operator()(int x, int top) const {
    unsigned left[kWidth];
    unsigned right[kWidth];
    unsigned weights[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const BilinearTap tap = taps[min(x + i, target.width - 1)];
      left[i] = tap.index * Channels;
      right[i] = min(tap.index + 1, source.width - 1) * Channels;
      weights[i] = tap.weight;
    }
    const int bottom = min(top + kHeight, target.height);
#pragma unroll 2
    for (int y = top; y < bottom; ++y) {
      const BilinearTap tap = taps[target.width + y];
      const std::uint8_t* upper = source.row(tap.index);
      const std::uint8_t* lower = source.row(min(tap.index + 1, source.height - 1));
      Run<kWidth, Channels> run;
#pragma unroll
      for (int byte = 0; byte < 4; ++byte) {
        const int i = byte / Channels;
        const int channel = byte % Channels;
        // Both rows at once, one in each half of a word.
        const auto column = [&](unsigned at) {
          return __ldg(upper + at + channel) + (__ldg(lower + at + channel) << 16U);
        };
        const unsigned rows = column(left[i]) * (256 - weights[i]) + column(right[i]) * weights[i];
        const unsigned sum = (rows & 0xffff) * (256 - tap.weight) + (rows >> 16) * tap.weight;
        run.bytes[byte] = static_cast<std::uint8_t>((sum + 0x8000) >> 16);
      }
      run.store(target, x, y);
    }
  }
};

}  // namespace

void resize_bilinear(const Stream& stream, const ConstPlane& source, const Plane& target,
                     const BilinearTap* taps) {
  switch (source.channels) {
    case 1: return cuda::for_each_patch(stream, target, BilinearResize<1>{source, target, taps});
    case 2: return cuda::for_each_patch(stream, target, BilinearResize<2>{source, target, taps});
    default: return cuda::for_each_patch(stream, target, BilinearResize<4>{source, target, taps});
  }
}

template void for_each_patch(const Stream&, const PlaneShape&, const AreaResize<1>&);
template void for_each_patch(const Stream&, const PlaneShape&, const AreaResize<2>&);
template void for_each_patch(const Stream&, const PlaneShape&, const AreaResize<4>&);

}  // namespace edgepipe::kernels::cuda
