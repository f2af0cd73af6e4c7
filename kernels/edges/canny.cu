#include <algorithm>
#include <cmath>

#include "kernels/cuda/stencil.cuh"
#include "kernels/edges/canny.hpp"
#include "kernels/edges/canny_marks.hpp"
#include "kernels/edges/cuda/ridges_in_halves.cuh"
#include "kernels/edges/cuda/ridges_in_integers.cuh"

namespace edgepipe::kernels::cuda {
namespace {

template <typename Finder>
__global__ __launch_bounds__(kTileThreads) void ridge_kernel(ConstPlane source,
                                                             const __grid_constant__ Finder finder,
                                                             EdgeMarks marks) {
  constexpr int kTileRows = RidgePatch::kRows * kTileThreadRows;
  __shared__ Tile<Finder::kSize + 2, 1, kTileRows, Border::replicate> tile;
  const int tile_top = static_cast<int>(blockIdx.y) * kTileRows;
  tile.load(source, static_cast<int>(blockIdx.x) * kTileBytes, tile_top);

  const int column = static_cast<int>(blockIdx.x * kTileColumns + threadIdx.x);
  const int first_row = static_cast<int>(threadIdx.y) * RidgePatch::kRows;
  const RidgePatch patch{source, column * kChunkBytes, tile_top + first_row, first_row};
  if (!patch.has_column(0) || !patch.has_row(0)) return;
  EdgeMarks::Patch weak;
  EdgeMarks::Patch strong;
  finder.walk(tile, patch, [&](int y, Ridges ridges) {
    weak.add_to_row(y, ridges.weak);
    strong.add_to_row(y, ridges.strong);
  });
  static_assert(RidgePatch::kRows == EdgeMarks::kBand);
  const int index = marks.index(column, patch.top / EdgeMarks::kBand);
  marks.ridges[index] = weak;
  marks.sure[index] = strong;
  if (index < marks.tiles()) marks.states[index] = EdgeMarks::due;
  if (index == 0) *marks.is_unsettled = 0;
}

template <typename Finder>
void find_ridges(const Stream& stream, const ConstPlane& source, const Canny& edges,
                 const EdgeMarks& marks) {
  const auto as_magnitude = [&](double threshold) {
    const double capped = std::min(threshold, 32767.0);
    return static_cast<int>(std::floor(edges.l2 ? capped * capped : threshold));
  };
  ridge_kernel<<<tile_grid(source, RidgePatch::kRows), dim3(kTileColumns, kTileThreadRows), 0,
                 stream.cuda>>>(source, Finder({as_magnitude(edges.low), as_magnitude(edges.high)}),
                                marks);
  check_launch();
}

}  // namespace

void canny(const Stream& stream, const ConstPlane& source, const Plane& target, const Canny& edges,
           const Plane& scratch) {
  const auto for_size_3 =
      edges.l2 ? find_ridges<RidgesInIntegers<3, true>> : find_ridges<RidgesInHalves>;
  const auto for_size_5 =
      edges.l2 ? find_ridges<RidgesInIntegers<5, true>> : find_ridges<RidgesInIntegers<5, false>>;
  const EdgeMarks marks(source, scratch);
  (edges.size == 3 ? for_size_3 : for_size_5)(stream, source, edges, marks);
  flood_edges(stream, marks);
  draw_edges(stream, marks, target);
}

}  // namespace edgepipe::kernels::cuda
