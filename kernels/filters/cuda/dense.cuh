#pragma once

#include "kernels/cuda/bit_runs.cuh"
#include "kernels/cuda/stencil.cuh"
#include "kernels/filters/cuda/matrix.cuh"

namespace edgepipe::kernels::cuda {

/// A square of taps, as a matrix product for each of its rows. A filter provides:
///   kSize           17 at most
///   kTapBytes       1 or 2 signed bytes for a tap
///   taps            the rows of their highest bytes, and then those of the others
///   finish(sums)    four samples
/// If its sums are only estimates, it also provides:
///   doubts(sums)         a bit for each of those four that may be wrong
///   exact(tile, y, x)    the right sample for the square under row `y` and around byte `x`
///
/// A warp takes whole rows of the tile. The left matrix is such a row: 16 runs of 16 samples of one
/// channel, each with 8 more on either side. Two bands on the right make half of each run each.
template <int Channels, typename Filter>
struct Dense {
  static constexpr int kColumns = kTileColumns;
  static constexpr int kRows = kTileThreadRows;
  static constexpr int kSize = Filter::kSize;
  static constexpr int kTapRows = kSize * Filter::kTapBytes;
  static constexpr int kWarpRows = 16;
  static constexpr int kTileRows = kWarpRows * kTileThreads / kLanes;
  static constexpr int kRowsAtOnce = 4;
  static constexpr bool kEstimates = requires { &Filter::doubts; };

  using Row = LeftMatrix<std::uint8_t>;
  using Bands = RightMatrix<std::int8_t>[kTapRows][2];

  struct Shared {
    Tile<kSize, Channels, kTileRows> tile;
    TapRows<kTapRows, kSize> taps;
    FoldingMemory folding;
  };

  PlaneJob job;
  Filter filter;

  dim3 grid() const { return grid_over(job.target, kTileBytes, kTileRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const int2 corner{block.x * kTileBytes, block.y * kTileRows};
    filter.taps.template copy_to<kTileThreads>(shared.taps);
    const Folding folding = load_tile(job, corner, shared.tile, shared.folding);
    make_rows(shared, corner, thread_in_block() / kLanes * kWarpRows, folding);
    folding.finish();
  }

  __device__ __forceinline__ void make_rows(const Shared& shared, int2 corner, int first,
                                            const Folding& folding) const {
    Bands bands;
    cut_bands(shared.taps, bands);
    ColumnWriter<uint2> writer(job.target, corner.x + written_at(), corner.y + first, folding);
    Row rows[kWarpRows + kSize - 1];
#pragma unroll
    for (int y = 0; y < kSize - 1; ++y) rows[y] = read(shared.tile, first + y);
#pragma unroll
    for (int top = 0; top < kWarpRows; top += kRowsAtOnce) {
      if (corner.y + first + top >= job.target.height) return;
      std::uint32_t runs[2 * kRowsAtOnce];
      std::uint32_t doubts = 0;
#pragma unroll
      for (int y = 0; y < kRowsAtOnce; ++y) {
        rows[top + y + kSize - 1] = read(shared.tile, first + top + y + kSize - 1);
        doubts |= make_row(rows + top + y, bands, runs + 2 * y) << 8 * y;
      }
      if constexpr (kEstimates) correct(shared.tile, first + top, doubts, runs);
      limit<2 * kRowsAtOnce>(filter, runs);
      uint2 finished[kRowsAtOnce];
#pragma unroll
      for (int y = 0; y < kRowsAtOnce; ++y) finished[y] = in_order(runs + 2 * y);
      writer.write_all(finished, top);
    }
  }

  /// The bands' columns are so ordered that a lane ends with four neighbours of each of its runs.
  static __device__ __forceinline__ void cut_bands(const TapRows<kTapRows, kSize>& taps,
                                                   Bands& bands) {
    const Lane lane;
#pragma unroll
    for (int i = 0; i < 4 * kTapRows; ++i) {
      const int x = lane.group / 2 * 4 + i / 2 % 2 * 2 + lane.group % 2;
      const int pixel = i % 2 * 16 + lane.member * 4 - 8;
      bands[i / 4][i / 2 % 2].words[i % 2] = taps.four(i / 4, pixel - x + kSize / 2);
    }
  }

  /// The first byte of one of a lane's two runs: two channels of the same pixels, or else half a
  /// row apart.
  static __device__ __forceinline__ int start_of(int run) {
    const int lane = Lane().index;
    if constexpr (Channels == 1) return lane * 4 + run * 128;
    return (Channels == 2 ? lane * 8 : lane % 16 * 16 + lane / 16 * 2) + run;
  }

  template <typename Tile>
  static __device__ __forceinline__ Row read(const Tile& tile, int y) {
    Row row;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int channel = start_of(i % 2) & (Channels - 1);
      std::uint32_t word[1];
      tile.read_channel(y, start_of(i % 2) - channel + (i / 2 * 16 - 8) * Channels, channel, word);
      row.words[i] = word[0];
    }
    return row;
  }

  /// Returns the doubts.
  __device__ __forceinline__ std::uint32_t make_row(const Row* rows, const Bands& bands,
                                                    std::uint32_t* runs) const {
    Products halves[2] = {};
#pragma unroll
    for (int i = 0; i < 2 * kTapRows; ++i) {
      if (i / 2 == kSize) {
#pragma unroll
        for (int& sum : halves[i % 2].sums) sum *= 256;
      }
      add_product(rows[i / 2 % kSize], bands[i / 2][i % 2], halves[i % 2]);
    }
    std::uint32_t doubts = 0;
#pragma unroll
    for (int run = 0; run < 2; ++run) {
      const int sums[] = {halves[0].sums[2 * run], halves[0].sums[2 * run + 1],
                          halves[1].sums[2 * run], halves[1].sums[2 * run + 1]};
      runs[run] = filter.finish(sums);
      if constexpr (kEstimates) doubts |= filter.doubts(sums) << 4 * run;
    }
    return doubts;
  }

  template <typename Tile>
  __device__ __forceinline__ void correct(const Tile& tile, int top, std::uint32_t doubts,
                                          std::uint32_t (&runs)[2 * kRowsAtOnce]) const {
    while (doubts != 0) {
      const unsigned at = highest_bit(doubts);
      doubts ^= 1U << at;
      const std::uint32_t sample = filter.exact(
          tile, top + at / 8, start_of(static_cast<int>(at / 4 % 2)) + at % 4 * Channels);
      const std::uint32_t order = 0x3210 + ((4 - at % 4) << 4 * (at % 4));
#pragma unroll
      for (unsigned i = 0; i < 2 * kRowsAtOnce; ++i) {
        runs[i] = __byte_perm(runs[i], sample, i == at / 4 ? order : 0x3210);
      }
    }
  }

  /// Eight bytes that lie side by side.
  static __device__ __forceinline__ uint2 in_order(const std::uint32_t* runs) {
    if constexpr (Channels == 1) return traded(runs, 1);
    const auto pairs = interleaved<2>(runs);
    if constexpr (Channels == 2) return {pairs.words[0], pairs.words[1]};
    const uint2 both = traded(pairs.words, 16);
    return {__byte_perm(both.x, both.y, 0x5410), __byte_perm(both.x, both.y, 0x7632)};
  }

  /// Of two lanes that far apart, the lower gets both first words, and the higher both second ones.
  static __device__ __forceinline__ uint2 traded(const std::uint32_t* words, int distance) {
    const bool is_higher = (Lane().index & distance) != 0;
    const std::uint32_t other = __shfl_xor_sync(~0U, is_higher ? words[0] : words[1], distance);
    return {is_higher ? other : words[0], is_higher ? words[1] : other};
  }

  /// Where in a row the eight bytes lie that `in_order` gives this lane.
  static __device__ __forceinline__ int written_at() {
    const int lane = Lane().index;
    if constexpr (Channels == 1) return lane % 2 * 128 + lane / 2 * 8;
    return Channels == 2 ? lane * 8 : lane % 16 * 16 + lane / 16 * 8;
  }
};

/// A thread takes about 60 registers, 7 more for each row of taps, and 8 more for rgba.
template <int Channels, typename Filter>
inline constexpr int kBlocksOf<Dense<Channels, Filter>> =
    65536 / kTileThreads /
    std::min(60 + 7 * Dense<Channels, Filter>::kTapRows + Channels / 4 * 8, 256);

}  // namespace edgepipe::kernels::cuda
