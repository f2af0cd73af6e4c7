#pragma once

#include "kernels/geometry/remap.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels {

EDGEPIPE_HOST_DEVICE int mesh_nodes(int pixels) {
  return divide_up(pixels, MeshNode::kSpacing) + 1;
}

/// The part of the target that a block of GPU threads makes.
struct RemapTile {
  static constexpr int kBytes = 128;
  static constexpr int kRows = 64;
};

/// Positions are in 32nds of a pixel.
template <int Channels>
struct Sampler {
  static constexpr int kOutside = -64;

  ConstPlane source;
  Samples border;

  /// Whether all four pixels around a position are in the picture.
  EDGEPIPE_HOST_DEVICE bool is_inside(int x, int y) const {
    return static_cast<unsigned>(x) < 32U * (source.width - 1) &&
           static_cast<unsigned>(y) < 32U * (source.height - 1);
  }

  /// Both rows are weighed at once, one in each half of a word.
  static EDGEPIPE_HOST_DEVICE std::uint8_t weigh(unsigned left, unsigned right, int x, int y) {
    const unsigned rows = left * 32 + (right - left) * (x & 31);
#ifdef __CUDA_ARCH__
    return static_cast<std::uint8_t>(__dp2a_lo(rows, 32U + 255U * (y & 31), 512U) >> 10);
#else
    return static_cast<std::uint8_t>(
        ((rows & 0xffff) * (32 - (y & 31)) + (rows >> 16) * (y & 31) + 512) >> 10);
#endif
  }

  EDGEPIPE_HOST_DEVICE void inside(int x, int y, std::uint8_t* pixel) const {
    const std::uint8_t* upper =
        source.data + static_cast<unsigned>((y >> 5) * source.stride + (x >> 5) * Channels);
    const std::uint8_t* lower = upper + source.stride;
    EDGEPIPE_UNROLL
    for (int c = 0; c < Channels; ++c) {
      pixel[c] = weigh(upper[c] + lower[c] * 0x10000U,
                       upper[Channels + c] + lower[Channels + c] * 0x10000U, x, y);
    }
  }

  EDGEPIPE_HOST_DEVICE void anywhere(int x, int y, std::uint8_t* pixel) const {
    if (is_inside(x, y)) return inside(x, y, pixel);
    EDGEPIPE_UNROLL
    for (int c = 0; c < Channels; ++c) {
      const auto at = [&](int column, int row) -> unsigned {
        const bool exists = column >= 0 && column < source.width && row >= 0 && row < source.height;
        return exists ? source.row(row)[column * Channels + c] : border.channels[c];
      };
      const auto both_rows = [&](int column) {
        return at(column, y >> 5) + at(column, (y >> 5) + 1) * 0x10000U;
      };
      pixel[c] = weigh(both_rows(x >> 5), both_rows((x >> 5) + 1), x, y);
    }
  }
};

/// A cell that has a corner nowhere gets the border.
EDGEPIPE_HOST_DEVICE void move_out_if_nowhere(MeshNode (&corners)[4]) {
  bool is_somewhere = true;
  EDGEPIPE_UNROLL
  for (const MeshNode& corner : corners)
    is_somewhere = is_somewhere && corner.x != MeshNode::kNowhere;
  if (is_somewhere) return;
  EDGEPIPE_UNROLL
  for (MeshNode& corner : corners) corner = {-2 * MeshNode::kPixel, 0};
}

/// A thread takes half of a cell of the mesh.
template <int Channels>
struct Remap {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = MeshNode::kSpacing;

  Sampler<Channels> sampler;
  Plane target;
  const MeshNode* mesh;

  Remap(const ConstPlane& source, const Plane& target, const Mapping<const MeshNode*>& mapping)
      : sampler{source, mapping.border}, target(target), mesh(mapping.map) {}

  /// One coordinate within a cell, in exact fixed point.
  struct Slope {
    static constexpr int kBits = 9;  ///< Below a 32nd of a pixel.

    EDGEPIPE_HOST_DEVICE Slope(int top_left, int top_right, int bottom_left, int bottom_right,
                               int first)
        : twist(bottom_right - bottom_left - top_right + top_left),
          across((top_right - top_left) * kHeight),
          down((bottom_left - top_left) * kHeight + twist * first),
          start(top_left * kHeight * kHeight + across * first + (1 << (kBits - 1))) {}

    EDGEPIPE_HOST_DEVICE int at(int x) const { return (start + across * x) >> kBits; }

    EDGEPIPE_HOST_DEVICE void next_row() {
      start += down;
      across += twist;
    }

    int twist;
    int across;
    int down;
    int start;
  };

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    const int columns = mesh_nodes(target.width);
    const MeshNode* upper = mesh + top / kHeight * columns + x / kHeight;
    MeshNode nodes[] = {upper[0], upper[1], upper[columns], upper[columns + 1]};
    bool is_inside = true;
    EDGEPIPE_UNROLL
    for (const MeshNode& node : nodes)
      is_inside = is_inside && sampler.is_inside((node.x + 4) >> 3, (node.y + 4) >> 3);
    if (is_inside) return walk<true>(nodes, x, top, writer);
    move_out_if_nowhere(nodes);
    walk<false>(nodes, x, top, writer);
  }

  /// A cell whose corners are inside needs no test for each pixel.
  template <bool IsInside, typename Writer>
  EDGEPIPE_HOST_DEVICE void walk(const MeshNode (&nodes)[4], int x, int top,
                                 const Writer& writer) const {
    constexpr int kRowsAtOnce = IsInside ? 4 / Channels : 1;
    Slope xs(nodes[0].x, nodes[1].x, nodes[2].x, nodes[3].x, x % kHeight);
    Slope ys(nodes[0].y, nodes[1].y, nodes[2].y, nodes[3].y, x % kHeight);
    EDGEPIPE_NO_UNROLL
    for (int y = top; y < top + kHeight; y += kRowsAtOnce) {
      Run<kWidth, Channels> runs[kRowsAtOnce];
      EDGEPIPE_UNROLL
      for (auto& run : runs) {
        EDGEPIPE_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          if constexpr (IsInside)
            sampler.inside(xs.at(i), ys.at(i), &run.at(i));
          else
            sampler.anywhere(xs.at(i), ys.at(i), &run.at(i));
        }
        xs.next_row();
        ys.next_row();
      }
      EDGEPIPE_UNROLL
      for (int row = 0; row < kRowsAtOnce; ++row) writer.store(runs[row], target, x, y + row);
    }
  }
};

template <int Channels>
struct Warp {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = 8;

  Sampler<Channels> sampler;
  Plane target;
  Homography homography;

  Warp(const ConstPlane& source, const Plane& target, const Mapping<Homography>& mapping)
      : sampler{source, mapping.border}, target(target), homography(mapping.map) {}

  /// To the nearest even, and outside the picture if it is too large or not a number.
  static EDGEPIPE_HOST_DEVICE int rounded(float value) {
    const float kept = smaller(larger(value, float{Sampler<Channels>::kOutside}), 0x1p21F);
    return bits_of_float(kept + kRounding) - bits_of_float(kRounding);
  }

  struct Position {
    int x;
    int y;
  };

  EDGEPIPE_HOST_DEVICE Position source_of(float x, float y) const {
    const auto times = [&](const float (&row)[3]) { return row[0] * x + (row[1] * y + row[2]); };
    const float depth = times(homography.rows[2]);
    const float scale = 32 / depth;
    const int across = rounded(times(homography.rows[0]) * scale);
    return {depth > 0 ? across : Sampler<Channels>::kOutside,
            rounded(times(homography.rows[1]) * scale)};
  }

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    EDGEPIPE_NO_UNROLL
    for (int y = top; y < smaller(top + kHeight, target.height); ++y) {
      Position from[kWidth];
      bool is_inside = true;
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        from[i] = source_of(static_cast<float>(x + i), static_cast<float>(y));
        is_inside &= sampler.is_inside(from[i].x, from[i].y);
      }
      // With one test for all, a GPU waits for their samples at once.
      Run<kWidth, Channels> run;
      if (is_inside) {
        EDGEPIPE_UNROLL
        for (int i = 0; i < kWidth; ++i) sampler.inside(from[i].x, from[i].y, &run.at(i));
      } else {
        EDGEPIPE_UNROLL
        for (int i = 0; i < kWidth; ++i) sampler.anywhere(from[i].x, from[i].y, &run.at(i));
      }
      writer.store(run, target, x, y);
    }
  }
};

}  // namespace edgepipe::kernels
