#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/planes.cuh"
#include "kernels/run.hpp"
#include "kernels/tones/lookup.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// A copy, with the table folded in.
struct Lookup {
  static constexpr int kColumns = 16;
  static constexpr int kRows = 16;
  static constexpr int kRowsPerThread = 4;
  using Shared = FoldingMemory;

  PlaneJob job;

  dim3 grid() const {
    return grid_over(job.target, kColumns * kChunkBytes, kRows * kRowsPerThread);
  }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const int x = (block.x * kColumns + static_cast<int>(threadIdx.x)) * kChunkBytes;
    const int y = (block.y * kRows + static_cast<int>(threadIdx.y)) * kRowsPerThread;
    const Folding folding(shared, job.folded);
    ColumnWriter<uint4> writer(job.target, x, y, folding);
    uint4 chunks[kRowsPerThread];
#pragma unroll
    for (int row = 0; row < kRowsPerThread; ++row) {
      if (!writer.wants(row)) break;
      const auto run = Run<kChunkBytes>::load(job.source, x, y + row);
      std::memcpy(&chunks[row], run.bytes, kChunkBytes);
    }
    __syncthreads();
#pragma unroll
    for (int row = 0; row < kRowsPerThread; ++row) {
      if (writer.wants(row)) writer.write(chunks[row]);
    }
    folding.finish();
  }
};

Lookup of_bytes(const PlaneJob& job) {
  return {{job.source.as_one_channel(), job.target.as_one_channel(), job.folded}};
}

}  // namespace

void lookup(const Stream& stream, const PlaneJobs& jobs) {
  launch_on_two_planes(stream, jobs, of_bytes(jobs.main), of_bytes(jobs.chroma));
}

}  // namespace edgepipe::kernels::cuda
