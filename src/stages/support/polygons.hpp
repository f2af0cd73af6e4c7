#pragma once

#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// For a grid over the picture, row by row: whether a polygon touches the cell.
std::vector<bool> touched_cells(const Polygons& polygons, const PlaneShape& grid);

/// Replaces each 2x2 block of pixels that a polygon touches with what `cover` has there. The cover
/// has the picture's format, which is gray, nv12 or rgba, at any size.
Picture cover_polygons(Recipe& recipe, const Picture& picture, const Polygons& polygons,
                       const BufferIds& cover);

/// The same with one colour, for any format. No conversion on the way reaches past such a block,
/// so nothing in the result depends on what the polygons hide.
Picture fill_polygons(Recipe& recipe, const Picture& picture, const Polygons& polygons,
                      const Color::Rgb& color);

}  // namespace edgepipe
