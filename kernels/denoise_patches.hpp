#pragma once

#include "kernels/denoise.hpp"
#include "kernels/histogram.hpp"
#include "kernels/run.hpp"

/// A Kalman filter for each cell of 4x4 pixels. A cell's gain is the share that it gives a new
/// frame, and also the variance that is left in its averages, as a share of the noise's.
namespace edgepipe::kernels {

inline constexpr int kDenoiseCell = 4;

struct DenoiseCell {
  float mean;    ///< Of the change.
  float energy;  ///< Its mean square, scaled so that noise alone gives the noise's variance.
};

struct NoiseLevel {
  Histogram spreads;
  float sigma;
  bool is_known;
};

struct DenoiseMemory {
  static constexpr float kAverageUnit = 256;
  static constexpr float kSpreadUnit = 4;

  Plane averages;  ///< 16 bits for each sample, in whole cells.
  Plane gains;     ///< A float for each cell and channel; 0 before the first frame.
  Plane cells;     ///< Likewise a `DenoiseCell`.
  Plane spreads;   ///< Likewise a byte: how much noise it may have.
  NoiseLevel* noise;

  EDGEPIPE_HOST_DEVICE float& gain(int index, int row) const {
    return reinterpret_cast<float*>(gains.row(row))[index];
  }
  EDGEPIPE_HOST_DEVICE DenoiseCell& cell(int index, int row) const {
    return reinterpret_cast<DenoiseCell*>(cells.row(row))[index];
  }
};

/// One row of a cell: the new samples, and the averages so far.
template <int Channels>
struct DenoiseRow {
  Run<kDenoiseCell, Channels> samples;
  Run<kDenoiseCell, 2 * Channels> averages;

  static EDGEPIPE_HOST_DEVICE DenoiseRow load(const ConstPlane& source, const DenoiseMemory& memory,
                                              int x, int y) {
    return {decltype(samples)::load(source, x, y), decltype(averages)::load(memory.averages, x, y)};
  }

  /// Of the sample with this index, in levels.
  EDGEPIPE_HOST_DEVICE float change(int i) const {
    const int average = averages.bytes[2 * i] | averages.bytes[2 * i + 1] << 8;
    return static_cast<float>(samples.bytes[i] * 256 - average) * (1 / DenoiseMemory::kAverageUnit);
  }

  /// Replaces both the average and the sample.
  EDGEPIPE_HOST_DEVICE void follow(int i, float gain) {
    const float lag = change(i) * (1 - gain) * DenoiseMemory::kAverageUnit;
    const int average = samples.bytes[i] * 256 - static_cast<int>(lag);
    averages.bytes[2 * i] = static_cast<std::uint8_t>(average);
    averages.bytes[2 * i + 1] = static_cast<std::uint8_t>(average >> 8);
    samples.bytes[i] = static_cast<std::uint8_t>((average + 128) >> 8);
  }
};

template <int Channels>
struct MeasureChange {
  static constexpr int kWidth = kDenoiseCell;
  static constexpr int kHeight = kDenoiseCell;

  ConstPlane source;
  DenoiseMemory memory;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int top) const {
    DenoiseRow<Channels> rows[kHeight];
    EDGEPIPE_UNROLL
    for (int y = 0; y < kHeight; ++y)
      rows[y] = DenoiseRow<Channels>::load(source, memory, x, top + y);
    EDGEPIPE_UNROLL
    for (int channel = 0; channel < Channels; ++channel) {
      float sum = 0;
      float squares = 0;
      float chequers = 0;
      EDGEPIPE_UNROLL
      for (int quarter = 0; quarter < 4; ++quarter) {
        float four[4];
        EDGEPIPE_UNROLL
        for (int i = 0; i < 4; ++i) {
          four[i] =
              rows[quarter / 2 * 2 + i / 2].change((quarter % 2 * 2 + i % 2) * Channels + channel);
          sum += four[i];
          squares += four[i] * four[i];
        }
        const float chequer = four[0] - four[1] - four[2] + four[3];
        chequers += chequer * chequer;
      }
      const int index = x / kWidth * Channels + channel;
      const float scale = 1 / (1 + memory.gain(index, top / kHeight));
      memory.cell(index, top / kHeight) = {sum / 16, squares / 16 * scale};
      // Noise has as much of the finest pattern as of any other, and moving things far less.
      const float variance = clamp((squares - sum * sum / 16) * (1.F / 15), 0.F, chequers / 4);
      memory.spreads.row(top / kHeight)[index] =
          round_to_byte(std::sqrt(variance * scale) * DenoiseMemory::kSpreadUnit);
    }
  }
};

/// Takes the quietest quarter of the cells to be standing still.
struct MeasureNoise {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  DenoiseMemory memory;

  EDGEPIPE_HOST_DEVICE void operator()(int /*x*/, int /*y*/) const {
    if (memory.gain(0, 0) == 0) return;
    NoiseLevel& noise = *memory.noise;
    // A cut or a jolt must not pass for noise, so it may only rise slowly.
    const float most = noise.is_known ? noise.sigma * 1.1F + 0.25F : kLevels;
    noise.sigma = smaller(sigma_of(noise.spreads), most);
    noise.is_known = true;
  }

  /// Masks and black bars have no noise. If nearly nothing has, what does change is moving.
  EDGEPIPE_HOST_DEVICE float sigma_of(const Histogram& spreads) const {
    constexpr float kQuartileOfNoise = 0.83F;
    const int cells = memory.spreads.width * memory.spreads.height;
    const int changed = cells - static_cast<int>(spreads.bins[0]);
    if (changed * 4 <= cells) return 0;
    int level = 1;
    int to_go = divide_up(changed, 4);
    for (; to_go > static_cast<int>(spreads.bins[level]); ++level)
      to_go -= static_cast<int>(spreads.bins[level]);
    const float within = static_cast<float>(to_go) / static_cast<float>(spreads.bins[level]);
    return (static_cast<float>(level) - 0.5F + within) /
           (DenoiseMemory::kSpreadUnit * kQuartileOfNoise);
  }
};

template <int Channels>
struct FollowChange {
  static constexpr int kWidth = kDenoiseCell;
  static constexpr int kHeight = kDenoiseCell;

  ConstPlane source;
  Plane target;
  DenoiseMemory memory;
  float given_sigma;
  float least_gain;

  /// The mean square of the change that noise does not explain. Each test allows for about three of
  /// its own standard deviations. An even change counts for more, since that is what a trail is.
  EDGEPIPE_HOST_DEVICE float motion(int index, int row, float noise, float noise_of_change) const {
    DenoiseCell around{0, 0};
    EDGEPIPE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const int beside = index + (i % 3 - 1) * Channels;
      const DenoiseCell other =
          memory.cell(beside >= 0 && beside < memory.spreads.width ? beside : index,
                      clamp(row + i / 3 - 1, 0, memory.spreads.height - 1));
      around = {around.mean + other.mean * (1.F / 9), around.energy + other.energy * (1.F / 9)};
    }
    const DenoiseCell own = memory.cell(index, row);
    const float uneven = larger(own.energy - 2.1F * noise, 2 * (around.energy - 1.35F * noise));
    const float even = larger(own.mean * own.mean - noise_of_change * (9.F / 16),
                              around.mean * around.mean - noise_of_change * (9.F / 144));
    return larger(0.F, larger(uneven, 8 * even));
  }

  EDGEPIPE_HOST_DEVICE void operator()(int x, int top) const {
    const float sigma = given_sigma > 0 ? given_sigma : memory.noise->sigma;
    const float noise = sigma * sigma;
    float gains[Channels];
    float outliers[Channels];  // A pixel whose change has a larger square is something small.
    EDGEPIPE_UNROLL
    for (int channel = 0; channel < Channels; ++channel) {
      const int index = x / kWidth * Channels + channel;
      float& gain = memory.gain(index, top / kHeight);
      const float noise_of_change = noise * (1 + gain);
      const float doubt = gain * noise + motion(index, top / kHeight, noise, noise_of_change);
      gain = gain == 0 || noise == 0 ? 1 : larger(doubt / (doubt + noise), least_gain);
      gains[channel] = gain;
      outliers[channel] = 16 * noise_of_change;
    }
    EDGEPIPE_UNROLL
    for (int y = top; y < top + kHeight; ++y) {
      auto row = DenoiseRow<Channels>::load(source, memory, x, y);
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth * Channels; ++i) {
        row.follow(
            i, row.change(i) * row.change(i) > outliers[i % Channels] ? 1 : gains[i % Channels]);
      }
      row.samples.store(target, x, y);
      row.averages.store(memory.averages, x, y);
    }
  }
};

}  // namespace edgepipe::kernels
