#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/cuda/check.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

/// Launches the work of one plane, or of luma and chroma together. A `Work` provides:
///   kColumns, kRows         the threads of a block
///   Shared                  its shared memory
///   grid()                  the blocks that cover the plane
///   operator()(shared, at)  what one block does
namespace edgepipe::kernels::cuda {

/// For blocks that each make this many bytes across, and rows down.
inline dim3 grid_over(const PlaneShape& plane, int bytes, int rows) {
  return dim3(divide_up(plane.row_samples(), bytes), divide_up(plane.height, rows));
}

template <typename Work>
inline constexpr int kThreadsOf = Work::kColumns * Work::kRows;

/// How many blocks an SM must hold. Unless it is told, nvcc may spill registers to fit one more.
template <typename Work>
inline constexpr int kBlocksOf = 0;

template <typename Work>
__global__ __launch_bounds__(kThreadsOf<Work>, kBlocksOf<Work>) void one_plane_kernel(
    const __grid_constant__ Work work) {
  __shared__ typename Work::Shared shared;
  work(shared, {static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y)});
}

/// The chroma's rows of blocks follow the luma's.
template <typename Luma, typename Chroma>
__global__ __launch_bounds__(kThreadsOf<Luma>, kBlocksOf<Luma>) void two_plane_kernel(
    const __grid_constant__ Luma luma, const __grid_constant__ Chroma chroma, dim3 luma_grid,
    dim3 chroma_grid) {
  __shared__ union {
    Luma::Shared luma;
    Chroma::Shared chroma;
  } shared;
  const int x = static_cast<int>(blockIdx.x);
  if (blockIdx.y < luma_grid.y) {
    if (blockIdx.x < luma_grid.x) luma(shared.luma, {x, static_cast<int>(blockIdx.y)});
  } else if (blockIdx.x < chroma_grid.x) {
    chroma(shared.chroma, {x, static_cast<int>(blockIdx.y - luma_grid.y)});
  }
}

template <typename Work>
void launch_on_one_plane(const Stream& stream, const Work& work) {
  one_plane_kernel<<<work.grid(), dim3(Work::kColumns, Work::kRows), 0, stream.cuda>>>(work);
  check_launch();
}

template <typename Luma, typename Chroma>
void launch_on_two_planes(const Stream& stream, const PlaneJobs& jobs, const Luma& luma,
                          const Chroma& chroma) {
  static_assert(Luma::kColumns == Chroma::kColumns && Luma::kRows == Chroma::kRows);
  const dim3 upper = jobs.main.is_empty() ? dim3(0, 0) : luma.grid();
  const dim3 lower = jobs.chroma.is_empty() ? dim3(0, 0) : chroma.grid();
  two_plane_kernel<<<dim3(std::max(upper.x, lower.x), upper.y + lower.y),
                     dim3(Luma::kColumns, Luma::kRows), 0, stream.cuda>>>(luma, chroma, upper,
                                                                          lower);
  check_launch();
}

/// `work_for(job, channels)` gives the work of a job, with its channels as a compile-time constant.
template <typename WorkFor>
void launch_on_luma_and_chroma(const Stream& stream, const PlaneJobs& jobs,
                               const WorkFor& work_for) {
  // An empty job gets no block, but its work may not be made of nothing.
  const PlaneJob& luma = jobs.main.is_empty() ? jobs.chroma : jobs.main;
  const PlaneJob& chroma = jobs.chroma.is_empty() ? jobs.main : jobs.chroma;
  launch_on_two_planes(stream, jobs, work_for(luma, std::integral_constant<int, 1>{}),
                       work_for(chroma, std::integral_constant<int, 2>{}));
}

/// The same, or on a plane of rgba.
template <typename WorkFor>
void launch_on_planes(const Stream& stream, const PlaneJobs& jobs, const WorkFor& work_for) {
  if (jobs.main.target.channels == 4)
    return launch_on_one_plane(stream, work_for(jobs.main, std::integral_constant<int, 4>{}));
  launch_on_luma_and_chroma(stream, jobs, work_for);
}

}  // namespace edgepipe::kernels::cuda
