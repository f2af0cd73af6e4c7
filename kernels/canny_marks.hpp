#pragma once

#include <cstdint>

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// What Canny's first pass leaves for its hysteresis, for each span of 16 pixels of a row.
///
/// A run is a row of neighbouring ridge pixels within a span. It is sure if it is already known to
/// lead to a strong one. Each unsure run is a node of a union-find, whose root 0 stands for all
/// sure ones. Most are settled within their tile; those that may lead out of it are open.
struct EdgeMarks {
  static constexpr int kSpan = 16;
  static constexpr int kRunsInSpan = kSpan / 2;
  static constexpr int kTileColumns = 8;  ///< Of spans.
  static constexpr int kTileRows = 64;
  static constexpr int kRunsInTile = kTileColumns * kTileRows * kRunsInSpan;

  struct alignas(4) Span {
    std::uint16_t sure;
    std::uint16_t unsure;
  };

  struct OpenRuns {
    std::uint32_t count;
    std::uint16_t starts[kRunsInTile];  ///< Pixels of the tile, in reading order.
  };

  static PlaneShape room_for(const PlaneShape& picture) {
    constexpr int kNodeBytes = sizeof(std::uint32_t);
    constexpr int kSpanBytes = sizeof(Span) + kRunsInSpan * kNodeBytes;
    const PlaneShape tiles = tiles_over(picture);
    return {divide_up(picture.width, kSpan) * picture.height * kSpanBytes + kNodeBytes +
                tiles.width * tiles.height * static_cast<int>(sizeof(OpenRuns)),
            1};
  }

  static PlaneShape tiles_over(const PlaneShape& picture) {
    return {divide_up(picture.width, kTileColumns * kSpan), divide_up(picture.height, kTileRows)};
  }

  EdgeMarks(const PlaneShape& picture, const Plane& scratch)
      : columns(divide_up(picture.width, kSpan)),
        rows(picture.height),
        open(reinterpret_cast<OpenRuns*>(scratch.data)),
        spans(reinterpret_cast<Span*>(open + tiles_over(picture).samples())),
        parents(reinterpret_cast<std::uint32_t*>(spans + columns * rows)) {}

  EDGEPIPE_HOST_DEVICE bool has(int column, int y) const {
    return column >= 0 && column < columns && y >= 0 && y < rows;
  }

  EDGEPIPE_HOST_DEVICE Span& span(int column, int y) const { return spans[y * columns + column]; }

  /// Of the run that starts at this pixel.
  EDGEPIPE_HOST_DEVICE std::uint32_t node(unsigned x, int y) const {
    return 1 + y * columns * kRunsInSpan + x / 2;
  }

  int columns;
  int rows;
  OpenRuns* open;  ///< For each tile.
  Span* spans;
  std::uint32_t* parents;
};

namespace cuda {
/// Draws the sure runs, and the unsure ones that are connected to any.
void link_edges(const Stream& stream, const EdgeMarks& marks, const Plane& target);
}  // namespace cuda

}  // namespace edgepipe::kernels
