#include "kernels/tones/clahe.hpp"

#include "kernels/for_each_patch.hpp"
#include "kernels/tones/clahe_patches.hpp"
#include "kernels/tones/cpu/clahe.hpp"

namespace edgepipe::kernels {

ClaheGrid::ClaheGrid(const PlaneShape& picture, int columns, int rows, double clip_limit,
                     LumaRange range)
    : columns(columns), rows(rows), range(range) {
  // If one side has to be padded, OpenCV pads both.
  const int padding = picture.width % columns == 0 && picture.height % rows == 0 ? 0 : 1;
  tile_width = picture.width / columns + padding;
  tile_height = picture.height / rows + padding;
  const int area = tile_width * tile_height;
  const double exact = clip_limit > 0 ? clip_limit * area / (range.span() + 1) : area;
  limit = static_cast<int>(clamp<double>(exact, 1, area));
}

void clahe_tables(const Stream& stream, const ConstPlane& source, const ClaheGrid& grid,
                  const Plane& tables) {
  if (stream.launch([&] { cuda::clahe_tables(stream, source, grid, tables); })) return;
  cpu::clahe_tables(source, grid, tables);
}

void clahe_corners(const Stream& stream, const ClaheGrid& grid, const ConstPlane& tables,
                   const Plane& corners) {
  for_each_patch(stream, corners, JoinTables{grid, tables, corners});
}

void clahe_blend(const Stream& stream, const PlaneJob& job, const ClaheGrid& grid,
                 const ConstPlane& corners) {
  const BlendTables blend{job.source,
                          job.target,
                          corners,
                          grid.columns,
                          1 / static_cast<float>(grid.tile_width),
                          1 / static_cast<float>(grid.tile_height)};
  if (stream.launch([&] { cuda::blend_tables(stream, blend, job.folded); })) return;
  cpu::blend_tables(blend);
  cpu::finish_job({job.target, job.target, job.folded});
}

}  // namespace edgepipe::kernels
