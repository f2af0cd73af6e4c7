#pragma once

#include "kernels/run.hpp"
#include "kernels/tones/clahe.hpp"
#include "kernels/tones/histogram.hpp"

namespace edgepipe::kernels {

/// How what clipping cuts off is shared among the bins in the range: `each` to all, and one more to
/// `rest` of them, `step` apart.
struct Shares {
  EDGEPIPE_HOST_DEVICE Shares(const ClaheGrid& grid, int excess)
      : each(excess / (grid.range.span() + 1)),
        rest(excess % (grid.range.span() + 1)),
        step((grid.range.span() + 1) / larger(rest, 1)) {}

  int each;
  int rest;
  int step;
};

/// A bin after clipping, with its share.
EDGEPIPE_HOST_DEVICE int clipped_bin(const ClaheGrid& grid, int level, int count, Shares shares) {
  const int bin = level - grid.range.black;
  if (bin < 0 || level > grid.range.white) return 0;
  return smaller(count, grid.limit) + shares.each +
         (bin % shares.step == 0 && bin / shares.step < shares.rest ? 1 : 0);
}

EDGEPIPE_HOST_DEVICE std::uint8_t clahe_entry(const ClaheGrid& grid, int at_or_below) {
  const float scale = static_cast<float>(grid.range.span()) /
                      static_cast<float>(grid.tile_width * grid.tile_height);
  return saturate(grid.range.black + round_to_byte(static_cast<float>(at_or_below) * scale));
}

/// Lets a pixel fetch its four entries in one word.
struct JoinTables {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  ClaheGrid grid;
  ConstPlane tables;
  Plane corners;

  EDGEPIPE_HOST_DEVICE void operator()(int level, int corner) const {
    for (int i = 0; i < 4; ++i) {
      const int column = clamp(corner % (grid.columns + 1) - 1 + i % 2, 0, grid.columns - 1);
      const int row = clamp(corner / (grid.columns + 1) - 1 + i / 2, 0, grid.rows - 1);
      corners.row(corner)[4 * level + i] = tables.row(row * grid.columns + column)[level];
    }
  }
};

struct BlendTables {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = 8;

  ConstPlane source;
  Plane target;
  ConstPlane corners;
  int columns;
  float tiles_across_pixel;
  float tiles_down_pixel;

  struct Between {
    int corner;
    float weight;  ///< Of the later tile.
  };

  static EDGEPIPE_HOST_DEVICE Between between(int pixel, float tiles_in_pixel) {
    const float position = static_cast<float>(pixel) * tiles_in_pixel - 0.5F;
    const int before = position < 0 ? -1 : static_cast<int>(position);
    return {before + 1, position - static_cast<float>(before)};
  }

  static EDGEPIPE_HOST_DEVICE float blend(std::uint32_t four, float right, float down) {
    const float upper = byte_times(four, 0, 1 - right) + byte_times(four, 1, right);
    const float lower = byte_times(four, 2, 1 - right) + byte_times(four, 3, right);
    return upper * (1 - down) + lower * down;
  }

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    PackedRun<kWidth> runs[kHeight];
    PackedRun<kWidth>::load_rows(source, x, top, runs);
    Between across[kWidth];
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i)
      across[i] = between(smaller(x + i, source.width - 1), tiles_across_pixel);
    EDGEPIPE_UNROLL
    for (int y = 0; y < kHeight; ++y) {
      const Between down = between(smaller(top + y, source.height - 1), tiles_down_pixel);
      const auto* entries =
          reinterpret_cast<const std::uint32_t*>(corners.row(down.corner * (columns + 1)));
      const auto blended = [&](int i) {
        // The level in the lowest byte, and the corner above it.
        const std::uint32_t four =
            entries[pick_bytes(runs[y].words[0], across[i].corner, 0x6540 + i)];
        return blend(four, across[i].weight, down.weight);
      };
      runs[y] = {round_to_bytes(blended(0), blended(1), blended(2), blended(3))};
    }
    writer.store_rows(runs, target, x, top);
  }
};

namespace cuda {
void blend_tables(const Stream& stream, const BlendTables& blend, const Folded& folded);
}

}  // namespace edgepipe::kernels
