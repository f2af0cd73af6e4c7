#pragma once

#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// For a grid over the picture, row by row: whether a polygon touches the cell.
std::vector<bool> touched_cells(const Polygons& polygons, const PlaneShape& grid);

/// That of a mask with a bit for each 2x2 block of pixels.
PlaneShape block_mask_shape(const VideoFormat& format);

/// A mask of the blocks that a polygon touches.
BufferId add_block_mask(Recipe& recipe, const VideoFormat& format, const Polygons& polygons);

/// Replaces the mask's blocks with what `cover` has there. The cover has the picture's format,
/// which is gray, nv12 or rgba, at any size.
Picture covered(Recipe& recipe, const Picture& picture, BufferId mask, const BufferIds& cover);

BufferIds add_plain_cover(Recipe& recipe, const VideoFormat& format, const Color::Rgb& color);

/// Covers polygons with one colour, in any format. No conversion on the way reaches past such a
/// block, so nothing in the result depends on what the polygons hide.
Picture fill_polygons(Recipe& recipe, const Picture& picture, const Polygons& polygons,
                      const Color::Rgb& color);

}  // namespace edgepipe
