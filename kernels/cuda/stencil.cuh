#pragma once

#include <stdexcept>
#include <type_traits>

#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/limiting.cuh"
#include "kernels/cuda/planes.cuh"
#include "kernels/cuda/tile.cuh"

namespace edgepipe::kernels::cuda {

using PatchWriter = ColumnWriter<uint4>;

/// A filter's `finish` packs four sums into bytes.
template <typename Filter, typename Sum>
__device__ __forceinline__ uint4 finish_chunk(const Filter& filter, const Sum* sums) {
  std::uint32_t words[] = {filter.finish(sums), filter.finish(sums + 4), filter.finish(sums + 8),
                           filter.finish(sums + 12)};
  limit<4>(filter, words);
  return {words[0], words[1], words[2], words[3]};
}

/// Walks down the thread's column of the tile, reads each row once, and adds it to every output
/// row that it touches. A filter with a better way overloads this. Otherwise it provides:
///   kUnrolled        whether to unroll the walk: finished rows then free their registers
///   Sum, start()     the accumulator of one output byte, and its first value
///   read(tile, y)    the work on an input row that all output rows share
///   add(read, tap_row, output, sum)
template <typename Filter, int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(const Filter& filter,
                                           const Tile<Size, Channels, Rows>& tile, int first_row,
                                           PatchWriter& writer) {
  constexpr int kPatchRows = Filter::kPatchRows;
  constexpr int kInputRows = kPatchRows + Size - 1;
  [[maybe_unused]] constexpr int kUnroll = Filter::kUnrolled ? kInputRows : 1;

  typename Filter::Sum sums[kPatchRows][kChunkBytes];
#pragma unroll
  for (int i = 0; i < kPatchRows * kChunkBytes; ++i) {
    sums[i / kChunkBytes][i % kChunkBytes] = filter.start();
  }

#pragma unroll kUnroll
  for (int y = 0; y < kInputRows; ++y) {
    const auto read = filter.read(tile, first_row + y);
    uint4 finished;
#pragma unroll
    for (int row = 0; row < kPatchRows; ++row) {
      const int tap_row = y - row;
      if (tap_row < 0 || tap_row >= Size) continue;
#pragma unroll
      for (int i = 0; i < kChunkBytes; ++i)
        sums[row][i] = filter.add(read, tap_row, i, sums[row][i]);
      if (tap_row == Size - 1) finished = finish_chunk(filter, sums[row]);
    }
    // With a write for each row in it, the walk would be too long for nvcc to unroll.
    const int top = y - (Size - 1);
    if (top < 0) continue;
    if (!writer.wants(top)) return;
    writer.write(finished);
  }
}

/// A filter may specialise this.
template <typename Filter>
inline constexpr Border kBorderOf = Border::reflect;

inline dim3 tile_grid(const PlaneShape& plane, int patch_rows) {
  return grid_over(plane, kTileBytes, patch_rows * kTileThreadRows);
}

/// For the whole block: loads the tile with this corner, and does what is folded before the kernel.
/// Returns what is folded after it.
template <typename Tile>
__device__ __forceinline__ Folding load_tile(const PlaneJob& job, int2 corner, Tile& tile,
                                             FoldingMemory& memory) {
  const Folded folded{Tile::kChannels < 4 ? job.folded.before : nullptr,
                      Tile::kChannels < 4 ? job.folded.after : nullptr,
                      Tile::kChannels == 1 ? job.folded.counts : nullptr};
  const Folding folding(memory, folded);
  tile.load(job.source, corner.x, corner.y);
  if (folded.before != nullptr)
    tile.change([&](const auto& samples) { return look_up(memory.before, samples); });
  return folding;
}

/// A block's part in a stencil: it loads its tile, and each thread calls `make(first_row, writer)`
/// for its patch, of 16 bytes by `PatchRows`.
template <int PatchRows, typename Tile, typename Make>
__device__ __forceinline__ void filter_tile(const PlaneJob& job, int2 block, Tile& tile,
                                            FoldingMemory& memory, const Make& make) {
  const int left = block.x * kTileBytes;
  const int top = block.y * PatchRows * kTileThreadRows;
  const Folding folding = load_tile(job, {left, top}, tile, memory);
  const int first_row = static_cast<int>(threadIdx.y) * PatchRows;
  PatchWriter writer(job.target, left + static_cast<int>(threadIdx.x) * kChunkBytes,
                     top + first_row, folding);
  if (writer.wants(0)) make(first_row, writer);
  folding.finish();
}

/// Each output is made from a square of `Filter::kSize` taps.
///
/// On 16 SMs of an H100, blocks that stay and prefetch their next tile were 15% slower, and tiles
/// of 32 to 80 chunks across were no faster.
template <int Channels, typename Filter>
struct Stencil {
  static constexpr int kColumns = kTileColumns;
  static constexpr int kRows = kTileThreadRows;

  struct Shared {
    Tile<Filter::kSize, Channels, Filter::kPatchRows * kRows, kBorderOf<Filter>> tile;
    FoldingMemory folding;
  };

  PlaneJob job;
  Filter filter;

  dim3 grid() const { return tile_grid(job.target, Filter::kPatchRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    filter_tile<Filter::kPatchRows>(job, block, shared.tile, shared.folding,
                                    [&](int first_row, PatchWriter& writer) {
                                      make_patch(filter, shared.tile, first_row, writer);
                                    });
  }
};

template <int Channels, typename Filter>
void launch_stencil(const Stream& stream, const PlaneJob& job, const Filter& filter) {
  launch_on_one_plane(stream, Stencil<Channels, Filter>{job, filter});
}

/// Calls `launch` with the first of `Choices` that is at least `value`, as a compile-time constant.
template <int... Choices, typename Launch>
void with_constant(int value, const Launch& launch) {
  const bool launched =
      ((value <= Choices && (launch(std::integral_constant<int, Choices>{}), true)) || ...);
  if (!launched) throw std::logic_error("no kernel is built for this size");
}

template <typename Argument>
Argument for_plane(const Argument& argument, int /*channels*/) {
  return argument;
}

template <typename Argument>
const Argument& for_plane(const PerPlane<Argument>& arguments, int channels) {
  return arguments.of(channels);
}

template <template <int, typename> typename Work, typename Filter, typename... Arguments>
void launch_filter(const Stream& stream, const PlaneJobs& jobs, const Arguments&... arguments) {
  // nvcc 12.6 cannot expand them in the generic lambda.
  const auto filter_for = [&]([[maybe_unused]] int channels) {
    return Filter(for_plane(arguments, channels)...);
  };
  launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
    return Work<decltype(channels)::value, Filter>{job, filter_for(channels)};
  });
}

/// Has `Work`, such as `Stencil`, run the smallest `Filter<Size>` that holds `size` taps a side,
/// made from `arguments`.
template <template <int, typename> typename Work, template <int> typename Filter, int... Sizes,
          typename... Arguments>
void run_filter(const Stream& stream, const PlaneJobs& jobs, int size,
                const Arguments&... arguments) {
  with_constant<Sizes...>(size, [&](auto built_size) {
    launch_filter<Work, Filter<decltype(built_size)::value>>(stream, jobs, arguments...);
  });
}

}  // namespace edgepipe::kernels::cuda
