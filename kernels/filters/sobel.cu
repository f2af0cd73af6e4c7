#include "kernels/cuda/row_taps.cuh"
#include "kernels/cuda/stencil.cuh"
#include "kernels/filters/sobel.hpp"

namespace edgepipe::kernels::cuda {
namespace {

template <int Size>
class SobelFilter {
 public:
  static constexpr int kSize = Size;
  static constexpr bool kUnrolled = true;
  static constexpr int kPatchRows = Size == 3 ? 8 : 4;

  struct Sum {
    int gx;
    int gy;
  };

  struct RowSums {
    Sum sums[kChunkBytes];
  };

  explicit SobelFilter(const Sobel& edges) : edges_(edges) {
    int derivative_taps[Size];
    int smoothing_taps[Size];
    for (int i = 0; i < Size; ++i) {
      derivative_taps[i] = edges.along_x ? Sobel::derivative(Size, i) : 0;
      smoothing_taps[i] = edges.along_y ? Sobel::smoothing(Size, i) : 0;
    }
    derivative_ = {derivative_taps, Size};
    smoothing_ = {smoothing_taps, Size};
  }

  __device__ __forceinline__ Sum start() const { return {0, 0}; }

  template <typename Tile>
  __device__ __forceinline__ RowSums read(const Tile& tile, int y) const {
    const auto row = tile.row(y);
    RowSums read;
#pragma unroll
    for (int i = 0; i < kChunkBytes; ++i) {
      read.sums[i] = {derivative_.apply(row, i, 0), smoothing_.apply(row, i, 0)};
    }
    return read;
  }

  __device__ __forceinline__ Sum add(const RowSums& read, int tap_row, int output, Sum sum) const {
    return {sum.gx + Sobel::smoothing(Size, tap_row) * read.sums[output].gx,
            sum.gy + Sobel::derivative(Size, tap_row) * read.sums[output].gy};
  }

  __device__ __forceinline__ std::uint32_t finish(const Sum* sums) const {
    const auto value = [&](int i) { return edges_.unrounded(sums[i].gx, sums[i].gy); };
    return round_to_bytes(value(0), value(1), value(2), value(3));
  }

 private:
  Sobel edges_;
  RowTaps<Size> derivative_;
  RowTaps<Size> smoothing_;
};

}  // namespace

void sobel(const Stream& stream, const PlaneJobs& jobs, const Sobel& edges) {
  with_constant<3, 5>(edges.size, [&](auto size) {
    launch_stencil<1>(stream, jobs.main, SobelFilter<decltype(size)::value>(edges));
  });
}

}  // namespace edgepipe::kernels::cuda
