#include "kernels/clahe.hpp"

#include <array>

#include "kernels/clahe_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {
namespace {

void make_table(const ConstPlane& source, const ClaheGrid& grid, int tile, std::uint8_t* table) {
  std::array<int, kLevels> counts{};
  const int left = tile % grid.columns * grid.tile_width;
  const int top = tile / grid.columns * grid.tile_height;
  for (int y = top; y < top + grid.tile_height; ++y) {
    const std::uint8_t* row = source.row(reflect(y, source.height));
    for (int x = left; x < left + grid.tile_width; ++x) {
      const int level = row[x < source.width ? x : reflect(x, source.width)];
      ++counts[clamp(level, grid.range.black, grid.range.white)];
    }
  }
  int excess = 0;
  for (const int count : counts) excess += larger(count - grid.limit, 0);
  int at_or_below = 0;
  for (int level = 0; level < kLevels; ++level) {
    at_or_below += clipped_bin(grid, level, counts[level], excess);
    table[level] = clahe_entry(grid, at_or_below);
  }
}

}  // namespace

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
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::clahe_tables(stream, source, grid, tables);
  }
  cpu::parallel_rows(tables.height, [&](int begin, int end) {
    for (int tile = begin; tile < end; ++tile) make_table(source, grid, tile, tables.row(tile));
  });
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
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::blend_tables(stream, blend, job.folded);
  }
  cpu::for_each_patch(job.target, blend, PlainWriter{});
  cpu::finish_job({job.target, job.target, job.folded});
}

}  // namespace edgepipe::kernels
