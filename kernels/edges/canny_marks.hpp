#pragma once

#include <cstdint>

#include "base/plane.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// What Canny's passes on a GPU hand on: a bit for each pixel that is on a ridge, and one for each
/// that is sure to be an edge, because it leads to a strong one.
struct EdgeMarks {
  static constexpr int kSpan = 16;
  static constexpr int kBand = 8;
  static constexpr int kRunsInSpan = kSpan / 2;

  /// A warp floods this many spans by this many bands, with a lane to spare above and below.
  static constexpr int kTileColumns = 2;
  static constexpr int kTileBands = 30;

  /// A span of each row of a band.
  struct alignas(16) Patch {
    std::uint64_t upper = 0;
    std::uint64_t lower = 0;

    EDGEPIPE_HOST_DEVICE std::uint32_t row(int y) const {
      return static_cast<std::uint16_t>((y < kBand / 2 ? upper : lower) >> y % 4 * kSpan);
    }

    EDGEPIPE_HOST_DEVICE void add_to_row(int y, std::uint64_t bits) {
      upper |= y < kBand / 2 ? bits << y % 4 * kSpan : 0;
      lower |= y < kBand / 2 ? 0 : bits << y % 4 * kSpan;
    }
  };

  /// A tile belongs to one warp, unless it is idle.
  enum TileState : std::uint32_t { idle, flooding, due };

  explicit EdgeMarks(const PlaneShape& picture)
      : columns(divide_up(picture.width, kSpan)), bands(divide_up(picture.height, kBand)) {}

  EdgeMarks(const PlaneShape& picture, const Plane& scratch) : EdgeMarks(picture) {
    ridges = reinterpret_cast<Patch*>(scratch.data);
    sure = ridges + patches();
    is_unsettled = reinterpret_cast<std::uint32_t*>(sure + patches());
    states = is_unsettled + 1;
    parents = states + tiles();
  }

  PlaneShape room() const {
    const int words = 1 + tiles() + 1 + patches() * kBand * kRunsInSpan;
    return {static_cast<int>(2 * sizeof(Patch) * patches() + sizeof(std::uint32_t) * words), 1};
  }

  EDGEPIPE_HOST_DEVICE int patches() const { return columns * bands; }
  EDGEPIPE_HOST_DEVICE int tiles() const { return tiles_across * divide_up(bands, kTileBands); }

  EDGEPIPE_HOST_DEVICE bool has(int column, int band) const {
    return column >= 0 && column < columns && band >= 0 && band < bands;
  }

  /// Of a patch. They go down the columns, as a warp's lanes do.
  EDGEPIPE_HOST_DEVICE int index(int column, int band) const { return column * bands + band; }

  int columns;
  int bands;
  int tiles_across = divide_up(columns, kTileColumns);
  Patch* ridges = nullptr;
  Patch* sure = nullptr;
  std::uint32_t* is_unsettled = nullptr;  ///< Whether flooding has given up.
  std::uint32_t* states = nullptr;        ///< Of the tiles.
  std::uint32_t* parents = nullptr;       ///< Of the union-find that then takes over.
};

namespace cuda {
/// Makes ridges sure, outwards from those that are. It gives up on an edge that is too long.
void flood_edges(const Stream& stream, const EdgeMarks& marks);

/// Draws the sure ridges, and any others that are connected to them.
void draw_edges(const Stream& stream, const EdgeMarks& marks, const Plane& target);
}  // namespace cuda

}  // namespace edgepipe::kernels
