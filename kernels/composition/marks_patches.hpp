#pragma once

#include "kernels/composition/marks.hpp"

namespace edgepipe::kernels {

/// As many as a kernel's 4 kB of parameters hold.
template <typename Item>
struct Batch {
  static constexpr int kMost = 3584 / sizeof(Item);

  Item items[kMost];
  int count;
};

/// It reaches no pixel outside these.
EDGEPIPE_HOST_DEVICE Rectangle reach_of(const Mark& mark) {
  const Corners& ends = mark.corners;
  const int margin = mark.shape == Mark::Shape::line ? mark.detail / 2 + 2 : 0;
  return {smaller(ends.left, ends.right) - margin, smaller(ends.top, ends.bottom) - margin,
          absolute(ends.right - ends.left) + 2 * margin,
          absolute(ends.bottom - ends.top) + 2 * margin};
}

EDGEPIPE_HOST_DEVICE float squared_distance_to_line(const Corners& ends, int x, int y) {
  const auto dx = static_cast<float>(ends.right - ends.left);
  const auto dy = static_cast<float>(ends.bottom - ends.top);
  const float px = static_cast<float>(x - ends.left) + 0.5F;
  const float py = static_cast<float>(y - ends.top) + 0.5F;
  const float along = as_share((px * dx + py * dy) / larger(dx * dx + dy * dy, 1.F));
  return (px - along * dx) * (px - along * dx) + (py - along * dy) * (py - along * dy);
}

/// How much of a pixel it covers, out of 255.
EDGEPIPE_HOST_DEVICE int share_of(const Mark& mark, const ConstPlane& glyphs, int x, int y) {
  const Corners& corners = mark.corners;
  if (mark.shape == Mark::Shape::line) {
    const float reach = static_cast<float>(mark.detail + 1) / 2;
    return round_to_byte(255 * (reach - sqrtf(squared_distance_to_line(corners, x, y))));
  }
  if (x < corners.left || x >= corners.right || y < corners.top || y >= corners.bottom) return 0;
  return mark.shape == Mark::Shape::glyph
             ? glyphs.row(y - corners.top)[mark.detail + x - corners.left]
             : 255;
}

EDGEPIPE_HOST_DEVICE void paint_pixel(const Plane& plane, int x, int y, const std::uint8_t* color,
                                      int share) {
  if (share == 0 || x >= plane.width || y >= plane.height) return;
  std::uint8_t* pixel = plane.row(y) + x * plane.channels;
  for (int c = 0; c < plane.channels; ++c)
    pixel[c] = static_cast<std::uint8_t>(interpolate(pixel[c], color[c], share));
}

/// Paints the 2x2 pixels from an even `x` and `y` on.
EDGEPIPE_HOST_DEVICE void paint_block(const Painting& painting, const Mark& mark, int x, int y) {
  const auto reach = static_cast<float>(mark.detail + 5) / 2;
  if (mark.shape == Mark::Shape::line &&
      squared_distance_to_line(mark.corners, x, y) > reach * reach)
    return;
  int sum = 0;
  EDGEPIPE_UNROLL
  for (int i = 0; i < 4; ++i) {
    const int share = share_of(mark, painting.glyphs, x + i % 2, y + i / 2);
    paint_pixel(painting.first, x + i % 2, y + i / 2, mark.color.channels, share);
    sum += share;
  }
  paint_pixel(painting.chroma, x / 2, y / 2, mark.color.channels + 1, (sum + 2) / 4);
}

/// Sets 32 of a mask's bits.
struct AreaBits {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = 1;

  Plane mask;
  bool adds;  ///< Whether the bits that are set stay so.
  Batch<Corners> areas;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto bits_before = [x](int block) {
      return (std::uint64_t{1} << clamp(block - 8 * x, 0, 32)) - 1;
    };
    std::uint64_t bits = 0;
    for (int i = 0; i < areas.count; ++i) {
      const Corners& area = areas.items[i];
      if (2 * y + 1 >= area.top && 2 * y < area.bottom)
        bits |= bits_before((area.right + 1) / 2) & ~bits_before(area.left / 2);
    }
    for (int i = x; i < smaller(x + kWidth, mask.width); ++i, bits >>= 8)
      mask.row(y)[i] = static_cast<std::uint8_t>(bits | (adds ? mask.row(y)[i] : 0U));
  }
};

namespace cuda {
void paint_marks(const Stream& stream, const Painting& painting, const Batch<Mark>& marks);
}  // namespace cuda

}  // namespace edgepipe::kernels
