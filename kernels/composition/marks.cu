#include "kernels/composition/marks_patches.hpp"
#include "kernels/cuda/for_each_patch.cuh"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kTileSide = 32;
constexpr int kThreads = kTileSide * kTileSide / 4;
static_assert(Batch<Mark>::kMost <= kThreads);

/// A block first finds the marks that reach its tile. Most find none, and touch no pixel.
__global__ void paint_tiles(const __grid_constant__ Painting painting,
                            const __grid_constant__ Batch<Mark> marks) {
  __shared__ unsigned reaching[kThreads / 32];
  const int thread = static_cast<int>(threadIdx.x);
  const int left = static_cast<int>(blockIdx.x) * kTileSide;
  const int top = static_cast<int>(blockIdx.y) * kTileSide;
  bool reaches = false;
  if (thread < marks.count) {
    const Rectangle reach = reach_of(marks.items[thread]);
    reaches = reach.x < left + kTileSide && reach.x + reach.width > left &&
              reach.y < top + kTileSide && reach.y + reach.height > top;
  }
  const unsigned votes = __ballot_sync(~0U, static_cast<int>(reaches));
  if (thread % 32 == 0) reaching[thread / 32] = votes;
  __syncthreads();

  const int x = left + thread % (kTileSide / 2) * 2;
  const int y = top + thread / (kTileSide / 2) * 2;
  for (int word = 0; word < kThreads / 32; ++word) {
    for (unsigned bits = reaching[word]; bits != 0; bits &= bits - 1)
      paint_block(painting, marks.items[32 * word + __ffs(static_cast<int>(bits)) - 1], x, y);
  }
}

}  // namespace

void paint_marks(const Stream& stream, const Painting& painting, const Batch<Mark>& marks) {
  const dim3 tiles(divide_up(painting.first.width, kTileSide),
                   divide_up(painting.first.height, kTileSide));
  paint_tiles<<<tiles, kThreads, 0, stream.cuda>>>(painting, marks);
  check_launch();
}

template void for_each_patch(const Stream&, const PlaneShape&, const AreaBits&);

}  // namespace edgepipe::kernels::cuda
