#pragma once

#include "kernels/color/color_patches.hpp"
#include "kernels/color/grade.hpp"

namespace edgepipe::kernels {

EDGEPIPE_HOST_DEVICE void change_color(const Curves* curves, int (&rgb)[3]) {
  EDGEPIPE_UNROLL
  for (int c = 0; c < 3; ++c) rgb[c] = curves->values[c][rgb[c]];
}

/// The way from one corner to the opposite one takes the axes by falling weight.
EDGEPIPE_HOST_DEVICE void change_color(const Cube& cube, int (&rgb)[3]) {
  const int steps[] = {1, cube.size, cube.size * cube.size};
  std::uint32_t axes[3];  // Each one's weight in the upper half, and its step in the lower.
  unsigned first = 0;
  EDGEPIPE_UNROLL
  for (int c = 0; c < 3; ++c) {
    const std::uint32_t place = cube.axes->places[c][rgb[c]];
    first += (place & 0xffff) * steps[c];
    axes[c] = pick_bytes(steps[c], place, 0x7610);
  }
  const std::uint32_t most = larger(axes[0], larger(axes[1], axes[2]));
  const std::uint32_t least = smaller(axes[0], smaller(axes[1], axes[2]));
  const std::uint32_t middle = axes[0] ^ axes[1] ^ axes[2] ^ most ^ least;
  const unsigned last = first + (steps[0] + steps[1] + steps[2]);
  const CubeNode nodes[] = {cube.nodes[first], cube.nodes[first + (most & 0xffff)],
                            cube.nodes[last - (least & 0xffff)], cube.nodes[last]};
  const std::uint32_t reached[] = {CubeAxes::kWhole, most >> 16, middle >> 16, least >> 16, 0};

  constexpr int kBits = 15;
  static_assert(CubeAxes::kWhole * CubeNode::kLevel == 1 << kBits);
  constexpr std::uint32_t kHalf = 1 << (kBits - 1);
  std::uint32_t sums[] = {kHalf + (kHalf << 16) - CubeNode::kRedBias * CubeAxes::kWhole, kHalf,
                          kHalf};
  EDGEPIPE_UNROLL
  for (int i = 0; i < 4; ++i) {
    const std::uint32_t weight = opaque(reached[i] - reached[i + 1]);
    sums[0] += weight * nodes[i].green_and_red;
    sums[1] += weight * (nodes[i].green_and_red >> 16);
    sums[2] += weight * nodes[i].blue;
  }
  sums[0] -= sums[1] << 16;
  EDGEPIPE_UNROLL
  for (int c = 0; c < 3; ++c) rgb[c] = saturate(static_cast<int>(sums[c]) >> kBits);
}

template <typename Change>
struct GradeRgba {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = 1;

  ConstPlane source;
  Plane target;
  Change change;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    auto run = Run<kWidth, 4>::load(source, x, y);
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      int rgb[] = {run.at(i, 0), run.at(i, 1), run.at(i, 2)};
      change_color(change, rgb);
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) run.at(i, c) = static_cast<std::uint8_t>(rgb[c]);
    }
    run.store(target, x, y);
  }
};

template <typename Change>
struct GradeNv12 : OnNv12Patches<2> {
  Nv12<ConstPlane> source;
  Nv12<Plane> target;
  ColorTransform to_rgb;
  ColorTransform to_yuv;
  int black;
  Change change;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto in = Patch::load(source, x, y);
    const auto color_of = [&](int row, int i, int (&rgb)[3]) {
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) rgb[c] = saturate(in.transformed(to_rgb, black, row, i, c));
      change_color(change, rgb);
    };
    Patch::of_rgb(to_yuv, color_of).store(target, x, y);
  }
};

struct GrayWorld {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  ConstPlane thumbnail;
  Curves* curves;

  EDGEPIPE_HOST_DEVICE void operator()(int level, int channel) const {
    int all = 0;
    int own = 0;
    for (int y = 0; y < thumbnail.height; ++y) {
      for (int x = 0; x < thumbnail.width; ++x) {
        const std::uint8_t* pixel = thumbnail.row(y) + 4 * x;
        all += pixel[0] + pixel[1] + pixel[2];
        own += 3 * pixel[channel];
      }
    }
    const float gain = static_cast<float>(larger(all, 1)) / static_cast<float>(larger(own, 1));
    curves->values[channel][level] =
        round_to_byte(static_cast<float>(level) * clamp(gain, 0.25F, 4.F));
  }
};

}  // namespace edgepipe::kernels
