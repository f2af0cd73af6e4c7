#pragma once

#include "kernels/color_patches.hpp"
#include "kernels/grade.hpp"

namespace edgepipe::kernels {

EDGEPIPE_HOST_DEVICE void change_color(const Curves* curves, int (&rgb)[3]) {
  EDGEPIPE_UNROLL
  for (int c = 0; c < 3; ++c) rgb[c] = curves->values[c][rgb[c]];
}

/// The way from one corner to the opposite one takes the axes by falling weight.
EDGEPIPE_HOST_DEVICE void change_color(const Cube& cube, int (&rgb)[3]) {
  const int steps[] = {1, cube.size, cube.size * cube.size};
  int weights[3];
  int first = 0;
  EDGEPIPE_UNROLL
  for (int c = 0; c < 3; ++c) {
    const CubeAxes::Place place = cube.axes->places[c][rgb[c]];
    first += place.index * steps[c];
    weights[c] = place.weight;
  }
  const int most = larger(weights[0], larger(weights[1], weights[2]));
  const int least = smaller(weights[0], smaller(weights[1], weights[2]));
  const int middle = weights[0] + weights[1] + weights[2] - most - least;
  const auto step_of = [&](int weight) {
    if (weight == weights[0]) return steps[0];
    return weight == weights[1] ? steps[1] : steps[2];
  };
  const int last = first + steps[0] + steps[1] + steps[2];
  const CubeNode nodes[] = {cube.nodes[first], cube.nodes[first + step_of(most)],
                            cube.nodes[last - step_of(least)], cube.nodes[last]};
  EDGEPIPE_UNROLL
  for (int c = 0; c < 3; ++c) {
    const int sum = nodes[0].rgb[c] * (CubeAxes::kWhole - most) +
                    nodes[1].rgb[c] * (most - middle) + nodes[2].rgb[c] * (middle - least) +
                    nodes[3].rgb[c] * least;
    static_assert(CubeAxes::kWhole * CubeNode::kLevel == 1 << 15);
    rgb[c] = saturate((sum + (1 << 14)) >> 15);
  }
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
struct GradeNv12 : OnNv12Patches {
  Nv12<ConstPlane> source;
  Nv12<Plane> target;
  ColorTransform to_rgb;
  ColorTransform to_yuv;
  int black;
  Change change;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    const auto in = Nv12Patch::load(source, x, y);
    const auto color_of = [&](int row, int i, int (&rgb)[3]) {
      EDGEPIPE_UNROLL
      for (int c = 0; c < 3; ++c) rgb[c] = saturate(in.rgb(to_rgb, black, row, i, c));
      change_color(change, rgb);
    };
    Nv12Patch::of_rgb(to_yuv, color_of).store(target, x, y);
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
