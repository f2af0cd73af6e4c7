#pragma once

#include "kernels/deep/samples.hpp"

namespace edgepipe::kernels {

/// The first colour is the one in the top row that is not green.
template <int Bytes, bool StartsGreen>
struct Demosaic {
  static constexpr int kWidth = 4;
  static constexpr int kHeight = 4;
  static constexpr int kSide = 8;  ///< With two pixels around it.
  using Samples = int[kSide][kSide];

  ConstPlane mosaic;
  Plane rgba;
  bool is_red_first;
  int gain;             ///< From a sum of sixteen parts to a level, with 32 bits of fraction.
  std::int64_t offset;  ///< Likewise. It takes black away, and rounds.

  EDGEPIPE_HOST_DEVICE void load(int x, int y, Samples& samples) const {
    if (x < 4 || y < 2 || x + 8 > mosaic.width || y + 6 > mosaic.height) {
      EDGEPIPE_UNROLL
      for (int row = 0; row < kSide; ++row) {
        EDGEPIPE_UNROLL
        for (int i = 0; i < kSide; ++i)
          samples[row][i] = sample_at<Bytes>(mosaic, reflect(x - 2 + i, mosaic.width),
                                             reflect(y - 2 + row, mosaic.height));
      }
      return;
    }
    PackedRun<4, Bytes> runs[3][kSide];
    EDGEPIPE_UNROLL
    for (int i = 0; i < 3; ++i)
      PackedRun<4, Bytes>::load_rows(mosaic, x + 4 * i - 4, y - 2, runs[i]);
    EDGEPIPE_UNROLL
    for (int row = 0; row < kSide; ++row) {
      EDGEPIPE_UNROLL
      for (int i = 0; i < kSide; ++i)
        samples[row][i] = sample_at<Bytes>(runs[(i + 2) / 4][row], (i + 2) % 4);
    }
  }

  EDGEPIPE_HOST_DEVICE int level(int sum) const {
    return static_cast<int>((std::int64_t{sum} * gain + offset) >> 32);
  }

  EDGEPIPE_HOST_DEVICE std::uint32_t pixel(const Samples& s, int x, int y) const {
    const int centre = s[y][x];
    const int beside = s[y][x - 1] + s[y][x + 1];
    const int around = s[y - 1][x] + s[y + 1][x];
    const int far_beside = s[y][x - 2] + s[y][x + 2];
    const int far_around = s[y - 2][x] + s[y + 2][x];
    const int corners = s[y - 1][x - 1] + s[y - 1][x + 1] + s[y + 1][x - 1] + s[y + 1][x + 1];
    const bool is_green = ((x + y) % 2 == 0) == StartsGreen;
    const int far = far_beside + far_around;
    const int green = is_green ? 16 * centre : 8 * centre + 4 * (beside + around) - 2 * far;
    // The colour that this row has, and the one that it lacks.
    const int own =
        is_green ? 10 * centre + 8 * beside - 2 * (corners + far_beside) + far_around : 16 * centre;
    const int other = is_green ? 10 * centre + 8 * around - 2 * (corners + far_around) + far_beside
                               : 12 * centre + 4 * corners - 3 * far;
    const bool has_red = (y % 2 == 0) == is_red_first;
    return saturate_to_word(level(has_red ? own : other), level(green),
                            level(has_red ? other : own), 255);
  }

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    Samples samples;
    load(x, y, samples);
    PackedRun<kWidth, 4> out[kHeight];
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) out[row].words[i] = pixel(samples, i + 2, row + 2);
    }
    PackedRun<kWidth, 4>::store_rows(out, rgba, x, y);
  }
};

}  // namespace edgepipe::kernels
