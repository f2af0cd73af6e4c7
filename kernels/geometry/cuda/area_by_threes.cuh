#pragma once

#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/planes.cuh"
#include "kernels/geometry/cuda/footprint.cuh"
#include "kernels/geometry/resize_area.hpp"

namespace edgepipe::kernels::cuda {

/// Resizing by area down to half size, where a target pixel covers three columns at most. A thread
/// makes one word of several rows. For planes of 1 or 2 channels.
template <int Channels>
struct AreaByThrees {
  static constexpr int kColumns = kLanes;
  static constexpr int kRows = 4;
  static constexpr int kRowsPerThread = 16;
  static constexpr int kPixels = 4 / Channels;
  using Source = Footprint<Channels, 18, 2 * kRows * kRowsPerThread + 1>;

  struct Shared {
    Source::Memory source;
    FoldingMemory folding;
  };

  /// The columns of a thread's word. All that two of its bytes need lies in two words of a row.
  struct Taps {
    unsigned offsets[2];
    std::uint32_t orders[4];
    std::uint32_t first_two[4];
    std::uint32_t third[4];

    __device__ __forceinline__ void across(const std::uint8_t* row,
                                           std::uint32_t (&sums)[4]) const {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const auto* words = reinterpret_cast<const std::uint32_t*>(row + offsets[i / 2]);
        const std::uint32_t three = __byte_perm(words[0], words[1], orders[i]);
        sums[i] = __dp2a_hi(third[i], three, __dp2a_lo(first_two[i], three, 0U));
      }
    }
  };

  PlaneJob job;
  AreaAxis columns{job.source.width, job.target.width};
  AreaAxis rows{job.source.height, job.target.height};
  AreaMean mean{columns, rows};

  dim3 grid() const { return grid_over(job.target, 4 * kColumns, kRows * kRowsPerThread); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const Folding folding(shared.folding, {nullptr, job.folded.after, job.folded.counts});
    const int2 corner{block.x * kColumns * kPixels, block.y * kRows * kRowsPerThread};
    const int2 end{min(corner.x + kColumns * kPixels, job.target.width),
                   min(corner.y + kRows * kRowsPerThread, job.target.height)};
    const Source footprint({columns.first_covered_by(corner.x), rows.first_covered_by(corner.y)},
                           {columns.last_before(end.x) - 1, rows.last_before(end.y) - 1});
    footprint.template start_loading<kColumns * kRows>(job.source, {}, shared.source);
    const int x = corner.x + static_cast<int>(threadIdx.x) * kPixels;
    const int top = corner.y + static_cast<int>(threadIdx.y) * kRowsPerThread;
    const Taps taps = taps_of(x, footprint.origin().x);
    ColumnWriter<std::uint32_t> writer(job.target, x * Channels, top, folding);
    const int first = rows.first_covered_by(top);
    Source::finish_loading();
    if (writer.wants(0)) {
      make_words(taps,
                 reinterpret_cast<const std::uint8_t*>(shared.source[first - footprint.origin().y]),
                 top * rows.target_pixel - first * rows.source_pixel, writer);
    }
    folding.finish();
  }

  __device__ __forceinline__ Taps taps_of(int x, int origin) const {
    Taps taps;
    int column = columns.first_covered_by(x) - origin;
    int into = x * columns.target_pixel - (column + origin) * columns.source_pixel;
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const int first = min(columns.source_pixel - into, columns.target_pixel);
      const int second = min(columns.source_pixel, columns.target_pixel - first);
#pragma unroll
      for (int i = pixel * Channels; i < (pixel + 1) * Channels; ++i) {
        const unsigned byte = column * Channels + i % Channels;
        if (i % 2 == 0) taps.offsets[i / 2] = byte & ~3U;
        taps.orders[i] = (byte - taps.offsets[i / 2]) * 0x111 + 0x210 * Channels;
        taps.first_two[i] = first + second * 0x10000;
        taps.third[i] = columns.target_pixel - first - second;
      }
      into += columns.target_pixel;
#pragma unroll
      for (int step = 0; step < 2; ++step) {
        column += into >= columns.source_pixel ? 1 : 0;
        into -= into >= columns.source_pixel ? columns.source_pixel : 0;
      }
    }
    return taps;
  }

  /// `into` is how far below the top of `row` the first target row starts.
  __device__ __forceinline__ void make_words(const Taps& taps, const std::uint8_t* row, int into,
                                             ColumnWriter<std::uint32_t>& writer) const {
    std::uint32_t sums[4];
    taps.across(row, sums);
    int unused = rows.source_pixel - into;  // Of the height of the row that `sums` are of.
    std::uint32_t finished[kRowsPerThread];
#pragma unroll
    for (std::uint32_t& word : finished) {
      std::uint32_t totals[4];
      int height = min(unused, rows.target_pixel);
#pragma unroll
      for (int i = 0; i < 4; ++i) totals[i] = sums[i] * height;
      unused -= rows.target_pixel;
#pragma unroll
      for (int step = 0; step < 2 && unused < 0; ++step, unused += rows.source_pixel) {
        taps.across(row += Source::kPitch, sums);
        height = min(-unused, rows.source_pixel);
#pragma unroll
        for (int i = 0; i < 4; ++i) totals[i] += sums[i] * height;
      }
      const auto sample = [&](int i) { return mean.in_top_byte(totals[i]); };
      word = bytes_at<3>(sample(0), sample(1), sample(2), sample(3));
    }
    writer.write_all(finished);
  }
};

}  // namespace edgepipe::kernels::cuda
