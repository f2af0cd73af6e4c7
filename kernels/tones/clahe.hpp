#pragma once

#include "base/format.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// How OpenCV's CLAHE cuts a picture up. In full range, the three functions together give its
/// bytes.
struct ClaheGrid {
  ClaheGrid(const PlaneShape& picture, int columns, int rows, double clip_limit, LumaRange range);

  /// A row for each tile.
  PlaneShape tables() const { return {256, columns * rows}; }

  /// For each corner of a tile, the four tables around it.
  PlaneShape corners() const { return {256, (columns + 1) * (rows + 1), 4}; }

  int columns;
  int rows;
  int tile_width;
  int tile_height;
  int limit;  ///< The most that a bin keeps.
  LumaRange range;
};

void clahe_tables(const Stream& stream, const ConstPlane& source, const ClaheGrid& grid,
                  const Plane& tables);

void clahe_corners(const Stream& stream, const ClaheGrid& grid, const ConstPlane& tables,
                   const Plane& corners);

/// Blends the four nearest tables for each pixel. The corners start on a multiple of 4 bytes, and
/// have no gaps between their rows.
void clahe_blend(const Stream& stream, const PlaneJob& job, const ClaheGrid& grid,
                 const ConstPlane& corners);

namespace cuda {
decltype(kernels::clahe_tables) clahe_tables;
}

}  // namespace edgepipe::kernels
