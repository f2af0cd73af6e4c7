// Texture units are not used: their weights are coarser, and round differently.

#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/planes.cuh"
#include "kernels/geometry/cuda/footprint.cuh"
#include "kernels/geometry/resize.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// The columns of one word of the target, which a thread looks up once for all its rows.
template <int Channels>
struct WordTaps {
  __device__ __forceinline__ WordTaps(const BilinearTap* taps, int x, int width) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const BilinearTap tap = taps[min(x + i / Channels, width - 1)];
      left[i] = tap.index * Channels + i % Channels;
      weights[i] = 256 + 0xffffU * tap.weight;
    }
  }

  struct Sums {
    std::uint32_t of[4];
  };

  /// `samples(i)` gives the left and right samples of byte i, and those of the next.
  template <typename Samples>
  __device__ __forceinline__ Sums across(const Samples& samples) const {
    const std::uint32_t low = samples(0);
    const std::uint32_t high = samples(2);
    return {__dp2a_lo(weights[0], low, 0U), __dp2a_hi(weights[1], low, 0U),
            __dp2a_lo(weights[2], high, 0U), __dp2a_hi(weights[3], high, 0U)};
  }

  static __device__ __forceinline__ std::uint32_t down(const Sums& above, const Sums& below,
                                                       std::uint32_t weight_below) {
    const auto sum = [&](int i) {
      return above.of[i] * (256 - weight_below) + (below.of[i] * weight_below + 0x8000);
    };
    return bytes_at<2>(sum(0), sum(1), sum(2), sum(3));
  }

  int left[4];  ///< In bytes of the source.
  std::uint32_t weights[4];
};

/// A thread makes one word of several rows.
template <int Channels>
struct BilinearResize {
  static constexpr int kColumns = 32;
  static constexpr int kRows = 4;
  static constexpr int kRowsPerThread = 8;
  static constexpr int kPixels = 4 / Channels;
  using Source = Footprint<Channels, 18, 2 * kRows * kRowsPerThread>;
  using Writer = ColumnWriter<std::uint32_t>;

  struct Shared {
    Source::Memory source;
    FoldingMemory folding;
  };

  PlaneJob job;
  const BilinearTap* taps;

  dim3 grid() const { return grid_over(job.target, 4 * kColumns, kRows * kRowsPerThread); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const Plane& target = job.target;
    const Folding folding(shared.folding, {nullptr, job.folded.after, job.folded.counts});
    const int2 corner{block.x * kColumns * kPixels, block.y * kRows * kRowsPerThread};
    const int x = corner.x + static_cast<int>(threadIdx.x) * kPixels;
    const int y = corner.y + static_cast<int>(threadIdx.y) * kRowsPerThread;
    const WordTaps<Channels> columns(taps, x, target.width);
    Writer writer(target, x * Channels, y, folding);
    if (job.source.width <= 2 * target.width && job.source.height <= 2 * target.height) {
      from_footprint(shared, corner, columns, y, writer);
    } else {
      __syncthreads();
      from_plane(columns, y, writer);
    }
    folding.finish();
  }

  __device__ __forceinline__ BilinearTap row_tap(int y) const {
    return taps[job.target.width + min(y, job.target.height - 1)];
  }

  /// Down to half size, all that a thread needs of a row lies in eight bytes of three words. What
  /// lies past the last column or row has no weight.
  __device__ __forceinline__ void from_footprint(Shared& shared, int2 corner,
                                                 const WordTaps<Channels>& columns, int top,
                                                 Writer& writer) const {
    const int last_x = min(corner.x + kColumns * kPixels, job.target.width) - 1;
    const Source footprint(
        {taps[corner.x].index, row_tap(corner.y).index},
        {taps[last_x].index, row_tap(corner.y + kRows * kRowsPerThread - 1).index});
    footprint.template start_loading<kColumns * kRows>(job.source, {}, shared.source);
    BilinearTap rows[kRowsPerThread];
#pragma unroll
    for (int row = 0; row < kRowsPerThread; ++row) rows[row] = row_tap(top + row);
    const int start = columns.left[0] - footprint.origin().x * Channels;
    const auto order = [&](int i) {
      return 0x11 * (columns.left[i] - columns.left[0]) + 0x10 * Channels;
    };
    const int orders[] = {order(0) | order(1) << 8, order(2) | order(3) << 8};
    constexpr int kWordsInRow = Source::kPitch / 4;
    const int first_word = start / 4 - footprint.origin().y * kWordsInRow;
    Source::finish_loading();

    std::uint32_t words[kRowsPerThread];
    typename WordTaps<Channels>::Sums below{};
#pragma unroll
    for (int row = 0; row < kRowsPerThread; ++row) {
      const auto samples_at = [&](int offset) {
        const std::uint32_t* at = reinterpret_cast<const std::uint32_t*>(shared.source) +
                                  (rows[row].index * kWordsInRow + first_word + offset);
        return [&, low = __funnelshift_r(at[0], at[1], 8 * start),
                high = __funnelshift_r(at[1], at[2], 8 * start)](int i) {
          return __byte_perm(low, high, orders[i / 2]);
        };
      };
      const bool follows = row > 0 && rows[row].index == rows[row - 1].index + 1;
      const auto above = follows ? below : columns.across(samples_at(0));
      below = columns.across(samples_at(kWordsInRow));
      words[row] = columns.down(above, below, rows[row].weight);
    }
    writer.write_all(words);
  }

  __device__ __forceinline__ void from_plane(const WordTaps<Channels>& columns, int top,
                                             Writer& writer) const {
    const ConstPlane& source = job.source;
    const auto samples_of = [&](const std::uint8_t* row) {
      return [&, row](int i) {
        const auto pair = [&](int left) {
          const int right = left + Channels < source.row_samples() ? left + Channels : left;
          return __ldg(row + left) + __ldg(row + right) * 0x100U;
        };
        return pair(columns.left[i]) + pair(columns.left[i + 1]) * 0x10000U;
      };
    };
#pragma unroll 1
    for (int row = 0; row < kRowsPerThread && writer.wants(row); ++row) {
      const BilinearTap tap = row_tap(top + row);
      const int next = min(tap.index + 1, source.height - 1);
      writer.write(columns.down(columns.across(samples_of(source.row(tap.index))),
                                columns.across(samples_of(source.row(next))), tap.weight));
    }
  }
};

}  // namespace

void resize_bilinear(const Stream& stream, const PlaneJobs& jobs,
                     const PerPlane<const BilinearTap*>& taps) {
  launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
    return BilinearResize<decltype(channels)::value>{job, taps.of(channels)};
  });
}

}  // namespace edgepipe::kernels::cuda
