#pragma once

#include "kernels/deep/samples.hpp"

namespace edgepipe::kernels {

/// The first colour is the one in the top row that is not green.
template <int Bytes, bool StartsGreen>
struct Demosaic {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = 4;
  static constexpr int kReach = 3;
  static constexpr int kSide = 4 + 2 * kReach;
  using Samples = float[kSide][kSide];

  /// How far red and blue are taken to change along with green.
  static constexpr float kCorrelation = 0.75F;

  ConstPlane mosaic;
  Plane rgba;
  bool is_red_first;
  float black;
  float scale;  ///< From samples to levels.
  float level;  ///< Its inverse.

  EDGEPIPE_HOST_DEVICE void load(int x, int y, Samples& samples) const {
    if (x < 4 || y < kReach || x + 8 > mosaic.width || y + kHeight + kReach > mosaic.height) {
      int columns[kSide];
      EDGEPIPE_UNROLL
      for (int i = 0; i < kSide; ++i) columns[i] = reflect(x - kReach + i, mosaic.width);
      EDGEPIPE_UNROLL
      for (int row = 0; row < kSide; ++row) {
        const int from = reflect(y - kReach + row, mosaic.height);
        EDGEPIPE_UNROLL
        for (int i = 0; i < kSide; ++i)
          samples[row][i] = as_float(sample_at<Bytes>(mosaic, columns[i], from));
      }
      return;
    }
    PackedRun<4, Bytes> runs[3][kSide];
    EDGEPIPE_UNROLL
    for (int i = 0; i < 3; ++i)
      PackedRun<4, Bytes>::load_rows(mosaic, x + 4 * i - 4, y - kReach, runs[i]);
    EDGEPIPE_UNROLL
    for (int row = 0; row < kSide; ++row) {
      EDGEPIPE_UNROLL
      for (int i = 0; i < kSide; ++i)
        samples[row][i] = as_float(sample_at<Bytes>(runs[(i + 1) / 4][row], (i + 1) % 4));
    }
  }

  static EDGEPIPE_HOST_DEVICE constexpr bool is_green(int x, int y) {
    return ((x + y) % 2 == 0) == StartsGreen;
  }

  /// Of two estimates, the one along which the picture changes less counts for more.
  EDGEPIPE_HOST_DEVICE float green_at(const Samples& s, int x, int y) const {
    const float bend_x = 2 * s[y][x] - s[y][x - 2] - s[y][x + 2];
    const float bend_y = 2 * s[y][x] - s[y - 2][x] - s[y + 2][x];
    const float along_x = (s[y][x - 1] + s[y][x + 1]) * 0.5F + bend_x * 0.1875F;
    const float along_y = (s[y - 1][x] + s[y + 1][x]) * 0.5F + bend_y * 0.1875F;
    const float change_x = fabsf(s[y][x - 1] - s[y][x + 1]) + fabsf(bend_x) + level;
    const float change_y = fabsf(s[y - 1][x] - s[y + 1][x]) + fabsf(bend_y) + level;
    return along_y + (along_x - along_y) * (change_y / (change_x + change_y));
  }

  /// `rest` has what green does not explain of each red and blue sample.
  EDGEPIPE_HOST_DEVICE std::uint32_t pixel(float sample, float green, const Samples& rest, int x,
                                           int y) const {
    const float explained = kCorrelation * green;
    // The colour that this row has, and the one that it lacks.
    float own = sample;
    float other = 0;
    if (is_green(x, y)) {
      own = explained + (rest[y][x - 1] + rest[y][x + 1]) * 0.5F;
      other = explained + (rest[y - 1][x] + rest[y + 1][x]) * 0.5F;
    } else {
      other = explained + ((rest[y - 1][x - 1] + rest[y - 1][x + 1]) +
                           (rest[y + 1][x - 1] + rest[y + 1][x + 1])) *
                              0.25F;
    }
    const bool has_red = ((y - kReach) % 2 == 0) == is_red_first;
    return round_to_bytes(((has_red ? own : other) - black) * scale, (green - black) * scale,
                          ((has_red ? other : own) - black) * scale, 255);
  }

  EDGEPIPE_HOST_DEVICE void operator()(int left, int top) const {
    Samples samples;
    load(left, top, samples);
    Samples greens;
    Samples rest;
    EDGEPIPE_UNROLL
    for (int y = 2; y < kSide - 2; ++y) {
      EDGEPIPE_UNROLL
      for (int x = 2; x < kSide - 2; ++x) {
        greens[y][x] = is_green(x, y) ? samples[y][x] : green_at(samples, x, y);
        rest[y][x] = samples[y][x] - kCorrelation * greens[y][x];
      }
    }
    PackedRun<kWidth, 4> out[kHeight];
    EDGEPIPE_UNROLL
    for (int y = kReach; y < kReach + kHeight; ++y) {
      EDGEPIPE_UNROLL
      for (int x = kReach; x < kReach + kWidth; ++x)
        out[y - kReach].words[x - kReach] = pixel(samples[y][x], greens[y][x], rest, x, y);
    }
    PackedRun<kWidth, 4>::store_rows(out, rgba, left, top);
  }
};

}  // namespace edgepipe::kernels
