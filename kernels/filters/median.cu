#include "kernels/cuda/stencil.cuh"
#include "kernels/filters/cuda/sorting_network.cuh"
#include "kernels/filters/median.hpp"

namespace edgepipe::kernels::cuda {
namespace {

template <int Size>
struct Median {
  static constexpr int kSize = Size;
  static constexpr int kPatchRows = 8;
};

/// Merges `Count` neighbours, from `first` on. Equal calls cost only once.
template <Pipe By, int Count, typename Get>
__device__ __forceinline__ auto merge_run(const Get& get, int first) {
  if constexpr (Count == 1) {
    return get(first);
  } else {
    return merge<By>(merge_run<By, Count / 2>(get, first),
                     merge_run<By, Count / 2>(get, first + Count / 2));
  }
}

/// Two windows that lie side by side share all but a column each, and so most of their sorting.
template <int Size, int Channels>
__device__ __forceinline__ uint4 medians_of_row(const Sorted<Size>* columns) {
  std::uint32_t medians[kChunkBytes / 2];
#pragma unroll
  for (int i = 0; i < kChunkBytes / 4; ++i) {
    const int left = i / Channels * 2 * Channels + i % Channels;
    const auto column = [&](int index) { return columns[left + index * Channels]; };
    const auto shared = merge_run<Pipe::logic, Size - 1>(column, 1);
    medians[left] = median_of(shared, column(0));
    medians[left + Channels] = median_of(shared, column(Size));
  }
  return chunk_of_halves(medians);
}

/// Likewise the columns of two rows share all but a sample each.
template <int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(
    const Median<Size>& /*filter*/, const Tile<Size, Channels, Rows, Border::replicate>& tile,
    int first_row, PatchWriter& writer) {
  constexpr int kColumns = kChunkBytes / 2 + (Size - 1) * Channels;
  [[maybe_unused]] constexpr int kUnroll = Size == 3 ? 4 : 1;
#pragma unroll kUnroll
  for (int top = 0; top < Median<Size>::kPatchRows; top += 2) {
    const auto sample = [&](int y, int x) {
      return Sorted<1>{tile.byte_row(first_row + top + y).halves(x)};
    };
    Sorted<Size - 1> shared[kColumns];
#pragma unroll
    for (int x = 0; x < kColumns; ++x) {
      shared[x] = merge_run<Pipe::arithmetic, Size - 1>([&](int y) { return sample(y, x); }, 1);
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      if (!writer.wants(top + row)) return;
      Sorted<Size> columns[kColumns];
#pragma unroll
      for (int x = 0; x < kColumns; ++x)
        columns[x] = merge<Pipe::arithmetic>(shared[x], sample(row * Size, x));
      writer.write(medians_of_row<Size, Channels>(columns));
    }
  }
}

}  // namespace

template <int Size>
inline constexpr Border kBorderOf<Median<Size>> = Border::replicate;

void median(const Stream& stream, const PlaneJobs& jobs, int size) {
  run_filter<Stencil, Median, 3, 5>(stream, jobs, size);
}

}  // namespace edgepipe::kernels::cuda
