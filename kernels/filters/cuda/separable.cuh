#pragma once

#include <vector>

#include "kernels/cuda/stencil.cuh"
#include "kernels/filters/cuda/matrix.cuh"

namespace edgepipe::kernels::cuda {

/// The taps of a separable filter, which each fit a byte. The sums along a row must fit 16 bits:
/// the magnitudes of its taps may add up to 257. A filter adds its `finish`.
template <int Size, typename Byte>
struct SeparableTaps {
  static constexpr int kSize = Size;
  using Tap = Byte;

  template <typename Number>
  SeparableTaps(const std::vector<Number>& row, const std::vector<Number>& column, int start)
      : start(start) {
    taps.set(0, row.data(), static_cast<int>(row.size()));
    taps.set(1, column.data(), static_cast<int>(column.size()));
    for (const Number tap : row) bias -= tap < 0 ? 255 * static_cast<int>(tap) : 0;
    for (const Number tap : column) this->start -= bias * static_cast<int>(tap);
  }

  TapRows<2, Size> taps{};
  int bias = 0;  ///< Keeps the sums along a row from going negative.
  int start;
};

/// Both passes are matrix products, and the first leaves its sums in the very lanes that the second
/// needs them in. A warp goes down a strip of four columns, each 16 samples of one channel.
template <int Channels, typename Filter>
struct Separable {
  static constexpr int kColumns = kTileColumns;
  static constexpr int kRows = kTileThreadRows;
  static constexpr int kSize = Filter::kSize;
  static constexpr int kTileRows = kSize <= 17 ? 96 : 64;
  static constexpr int kInputRows = kTileRows + kSize - 1;
  static constexpr int kStripBytes = 64;
  static constexpr int kSteps = divide_up(16 + kSize - 1, 32);  ///< Products for a band.
  static constexpr int kLead = round_up(kSize / 2, 8);  ///< Pixels read before a column's first.

  using Band = LeftMatrix<typename Filter::Tap>[kSteps];

  /// Where a warp gathers 16 finished rows into chunks. A row's fifth chunk is padding.
  using Gathered = uint4[2][8][5];

  struct Shared {
    Tile<kSize, Channels, kTileRows> tile;
    Gathered gathered[kTileThreads / kLanes];
    TapRows<2, kSize> taps;
    FoldingMemory folding;
  };

  /// The sums along 16 rows. Of each column a lane has two samples, in four rows: `2 * member`, the
  /// next, and those 8 below. Each word has one byte of those four sums.
  struct RowSums {
    std::uint32_t bytes[4][2][2];  ///< By column, sample, and low or high byte.
  };

  PlaneJob job;
  Filter filter;

  dim3 grid() const { return grid_over(job.target, kTileBytes, kTileRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const int2 corner{block.x * kTileBytes, block.y * kTileRows};
    filter.taps.template copy_to<kTileThreads>(shared.taps);
    const Folding folding = load_tile(job, corner, shared.tile, shared.folding);
    const int warp = thread_in_block() / kLanes;
    if (corner.x + warp * kStripBytes < job.target.row_samples())
      make_strip(shared, corner, warp, folding);
    folding.finish();
  }

  __device__ __forceinline__ void make_strip(Shared& shared, int2 corner, int warp,
                                             const Folding& folding) const {
    const Lane lane;
    const int left = warp * kStripBytes;
    Band across;
    Band down;
    cut_bands(shared.taps, across, down);
    PatchWriter writer(job.target, corner.x + left + lane.member * kChunkBytes,
                       corner.y + 2 * lane.group, folding);

    constexpr int kReach = divide_up(16 + kSize - 1, 16);
    RowSums sums[kTileRows / 16 + 2 * kSteps] = {};
#pragma unroll
    for (int i = 0; i < kReach - 1; ++i) sums[i] = sum_rows(shared.tile, across, left, 16 * i);
#pragma unroll
    for (int top = 0; top < kTileRows; top += 16) {
      if (corner.y + top >= job.target.height) return;
      const int last = top / 16 + kReach - 1;
      sums[last] = sum_rows(shared.tile, across, left, 16 * last);
      uint4 rows[2];
      sum_columns(sums + top / 16, down, shared.gathered[warp], rows);
      writer.write_all(rows, top);
      writer.skip(16 - 2);
    }
  }

  /// The bands' rows are so ordered that a lane ends with four neighbours, in two rows that touch.
  static __device__ __forceinline__ void cut_bands(const TapRows<2, kSize>& taps, Band& across,
                                                   Band& down) {
    const Lane lane;
#pragma unroll
    for (int i = 0; i < 4 * kSteps; ++i) {
      const int x = lane.group / 2 * 4 + i % 2 * 2 + lane.group % 2;
      const int pixel = i / 4 * 32 + lane.member * 8 + i / 2 % 2 * 4 - kLead;
      across[i / 4].words[i % 4] = taps.four(0, pixel - x + kSize / 2);
      const int tap = i / 2 * 16 + 2 * lane.member - (2 * lane.group + i % 2);
      down[i / 4].words[i % 4] = __byte_perm(taps.four(1, tap), taps.four(1, tap + 8), 0x5410);
    }
  }

  /// Of eight rows. What lies past the tile meets no tap, so anything will do for it.
  template <typename Tile>
  __device__ __forceinline__ Products sum_eight(const Tile& tile, const Band& across, int left,
                                                int top, int column) const {
    const Lane lane;
    Products products = Products::all(std::is_signed_v<typename Filter::Tap> ? filter.bias : 0);
    if (top >= kInputRows) return products;
    const int row =
        top + 8 <= kInputRows ? top + lane.group : min(top + lane.group, kInputRows - 1);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int pixel = column / Channels * 16 + step * 32 + lane.member * 8 - kLead;
      RightMatrix<std::uint8_t> samples;
      tile.read_channel(row, left + pixel * Channels, column % Channels, samples.words);
      add_product(across[step], samples, products);
    }
    return products;
  }

  template <typename Tile>
  __device__ __forceinline__ RowSums sum_rows(const Tile& tile, const Band& across, int left,
                                              int top) const {
    RowSums sums;
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      const Products upper = sum_eight(tile, across, left, top, column);
      const Products lower = sum_eight(tile, across, left, top + 8, column);
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const std::uint32_t first = __byte_perm(upper.sums[2 * i], upper.sums[2 * i + 1], 0x5140);
        const std::uint32_t second = __byte_perm(lower.sums[2 * i], lower.sums[2 * i + 1], 0x5140);
        sums.bytes[column][i][0] = __byte_perm(first, second, 0x5410);
        sums.bytes[column][i][1] = __byte_perm(first, second, 0x7632);
      }
    }
    return sums;
  }

  /// Gives a lane's four samples of a column, in each of its two rows.
  __device__ __forceinline__ uint2 sum_column(const RowSums* sums, const Band& down,
                                              int column) const {
    int totals[2][4];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      Products of_byte[] = {Products::all(filter.start), Products::all(0)};
#pragma unroll
      for (int part = 0; part < 2 * kSteps; ++part) {
        const RowSums* two = sums + part / 2 * 2;
        const RightMatrix<std::uint8_t> bytes{
            {two[0].bytes[column][i][part % 2], two[1].bytes[column][i][part % 2]}};
        add_product(down[part / 2], bytes, of_byte[part % 2]);
      }
#pragma unroll
      for (int at = 0; at < 4; ++at)
        totals[at / 2][2 * i + at % 2] = of_byte[1].sums[at] * 256 + of_byte[0].sums[at];
    }
    return {filter.finish(totals[0]), filter.finish(totals[1])};
  }

  __device__ __forceinline__ void sum_columns(const RowSums* sums, const Band& down,
                                              Gathered& gathered, uint4 (&rows)[2]) const {
    const Lane lane;
    std::uint32_t words[2][4];
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      const uint2 both = sum_column(sums, down, column);
      words[0][column] = both.x;
      words[1][column] = both.y;
    }
    limit<4>(filter, words[0]);
    limit<4>(filter, words[1]);
    __syncwarp();
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      auto* units = reinterpret_cast<PackedRun<4, Channels>*>(gathered[row][lane.group]);
#pragma unroll
      for (int i = 0; i < 4 / Channels; ++i)
        units[4 * i + lane.member] = interleaved<Channels>(words[row] + i * Channels);
    }
    __syncwarp();
#pragma unroll
    for (int row = 0; row < 2; ++row) rows[row] = gathered[row][lane.group][lane.member];
  }
};

}  // namespace edgepipe::kernels::cuda
