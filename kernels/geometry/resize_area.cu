#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/geometry/cuda/area_by_threes.cuh"
#include "kernels/geometry/resize.hpp"
#include "kernels/geometry/resize_area.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kStripBytes = kLanes * kChunkBytes;
constexpr int kStripThreads = 128;

/// How many words of a target row come from one strip of the source, wherever that starts.
int words_in_strip(const PlaneJob& job) {
  const int channels = job.source.channels;
  const int source_pixels = (kStripBytes - kChunkBytes) / channels - 1;
  return std::min(source_pixels * job.target.width / job.source.width * channels / 4,
                  kStripThreads);
}

/// For each target row, a warp adds up the source rows in a strip, and stores running totals along
/// them. A target pixel is the difference of the totals at its edges, whatever its width. They may
/// wrap around, as long as that difference fits.
template <int Channels>
struct AreaByTotals {
  static constexpr int kColumns = kLanes;
  static constexpr int kRows = kStripThreads / kLanes;
  static constexpr int kStripRows = 8;
  static constexpr int kPixels = 4 / Channels;
  static constexpr int kLoadsAtOnce = 4;
  using Chunk = PackedRun<kChunkBytes>;

  /// Before each byte, of its channel. A gap after each chunk keeps the lanes in different banks.
  using Totals = std::uint32_t[kLanes * (kChunkBytes + 1)];

  struct Shared {
    Totals totals[kStripRows];
    FoldingMemory folding;
  };

  PlaneJob job;
  ConstPlane source = job.source.as_one_channel();
  AreaAxis columns{job.source.width, job.target.width};
  AreaAxis rows{job.source.height, job.target.height};
  AreaMean mean{columns, rows};
  int words = words_in_strip(job);

  dim3 grid() const { return grid_over(job.target, 4 * words, kStripRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const Folding folding(shared.folding, {nullptr, job.folded.after, job.folded.counts});
    const int2 corner{block.x * words * kPixels, block.y * kStripRows};
    const int left = columns.first_covered_by(corner.x) * Channels & -kChunkBytes;
#pragma unroll 1
    for (int y = static_cast<int>(threadIdx.y); y < min(kStripRows, job.target.height - corner.y);
         y += kRows) {
      std::uint32_t sums[kChunkBytes] = {};
      add_rows(left + static_cast<int>(threadIdx.x) * kChunkBytes, corner.y + y, sums);
      store_totals(sums, shared.totals[y]);
    }
    __syncthreads();
    const int x = corner.x + thread_in_block() * kPixels;
    if (thread_in_block() < words && x < job.target.width)
      make_words(shared, left, x, corner.y, folding);
    folding.finish();
  }

  __device__ __forceinline__ void add_rows(int x, int y, std::uint32_t (&sums)[kChunkBytes]) const {
    if (x >= source.width) return;
    const int first = rows.first_covered_by(y);
    const auto add = [&](const Chunk& chunk, std::uint32_t weight) {
#pragma unroll
      for (int i = 0; i < kChunkBytes; ++i) {
        const std::uint32_t word = chunk.words[i / 4];
        const std::uint32_t weights = weight << i % 2 * 16;
        sums[i] = i % 4 < 2 ? __dp2a_lo(weights, word, sums[i]) : __dp2a_hi(weights, word, sums[i]);
      }
    };
    if (x + kChunkBytes > source.width || !is_aligned(source)) {
      return rows.cover(y, first, [&](int row, std::uint32_t weight) {
        add(Chunk::load(source, x, row), weight);
      });
    }
    // Where each row starts and ends, from the top of the target's.
    int start = first * rows.source_pixel - y * rows.target_pixel;
    const std::uint8_t* next = source.row(first) + x;
#pragma unroll 1
    while (start < rows.target_pixel) {
      Chunk chunks[kLoadsAtOnce];
#pragma unroll
      for (int i = 0; i < kLoadsAtOnce; ++i, next += source.stride) {
        if (start + i * rows.source_pixel < rows.target_pixel)
          chunks[i] = *reinterpret_cast<const Chunk*>(next);
      }
#pragma unroll
      for (int i = 0; i < kLoadsAtOnce && start < rows.target_pixel; ++i) {
        const int end = start + rows.source_pixel;
        add(chunks[i], min(end, rows.target_pixel) - max(start, 0));
        start = end;
      }
    }
  }

  /// For the whole warp.
  static __device__ __forceinline__ void store_totals(const std::uint32_t (&sums)[kChunkBytes],
                                                      Totals& totals) {
#pragma unroll
    for (int channel = 0; channel < Channels; ++channel) {
      std::uint32_t own = 0;
#pragma unroll
      for (int i = channel; i < kChunkBytes; i += Channels) own += sums[i];
      std::uint32_t total = sum_up_to_lane(own) - own;
#pragma unroll
      for (int i = channel; i < kChunkBytes; i += Channels) {
        totals[threadIdx.x * (kChunkBytes + 1) + i] = total;
        total += sums[i];
      }
    }
  }

  /// The left edge of a target pixel, which lies between two totals.
  struct Edge {
    __device__ __forceinline__ std::uint32_t total(const Totals& totals, int channel) const {
      return totals[places[0] + channel] * weights[0] + totals[places[1] + channel] * weights[1];
    }

    unsigned places[2];
    int weights[2];
  };

  __device__ __forceinline__ Edge edge_of(int x, int left) const {
    const int pixel = columns.first_covered_by(x);
    const int into = x * columns.target_pixel - pixel * columns.source_pixel;
    const auto place = [](unsigned byte) { return byte + byte / kChunkBytes; };
    return {{place(pixel * Channels - left), place((pixel + 1) * Channels - left)},
            {columns.source_pixel - into, into}};
  }

  __device__ __forceinline__ void make_words(const Shared& shared, int left, int x, int top,
                                             const Folding& folding) const {
    Edge edges[kPixels + 1];
#pragma unroll
    for (int i = 0; i <= kPixels; ++i) edges[i] = edge_of(x + i, left);
    std::uint32_t finished[kStripRows];
#pragma unroll
    for (int y = 0; y < kStripRows; ++y) {
      const auto sample = [&](int i) {
        const Edge* edge = edges + i / Channels;
        return mean.in_top_byte(edge[1].total(shared.totals[y], i % Channels) -
                                edge[0].total(shared.totals[y], i % Channels));
      };
      finished[y] = bytes_at<3>(sample(0), sample(1), sample(2), sample(3));
    }
    ColumnWriter<std::uint32_t>(job.target, x * Channels, top, folding).write_all(finished);
  }
};

bool suits_totals(const PlaneJob& job) {
  if (job.is_empty()) return true;
  const AreaAxis columns(job.source.width, job.target.width);
  const AreaAxis rows(job.source.height, job.target.height);
  return words_in_strip(job) > 0 && columns.target_pixel * rows.target_pixel <= 1 << 24;
}

bool suits_threes(const PlaneJob& job) {
  return job.is_empty() || (job.source.channels < 4 && job.source.width <= 2 * job.target.width &&
                            job.source.height <= 2 * job.target.height);
}

}  // namespace

void resize_area(const Stream& stream, const PlaneJobs& jobs) {
  if (!suits_totals(jobs.main) || !suits_totals(jobs.chroma))
    return cuda::patch_planes<AreaResize>(stream, jobs, PerPlane<NoSettings>{});
  if (suits_threes(jobs.main) && suits_threes(jobs.chroma)) {
    return launch_on_luma_and_chroma(stream, jobs, [](const PlaneJob& job, auto channels) {
      return AreaByThrees<decltype(channels)::value>{job};
    });
  }
  launch_on_planes(stream, jobs, [](const PlaneJob& job, auto channels) {
    return AreaByTotals<decltype(channels)::value>{job};
  });
}

}  // namespace edgepipe::kernels::cuda
