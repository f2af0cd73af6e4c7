#pragma once

#include "kernels/denoise.hpp"
#include "kernels/histogram.hpp"
#include "kernels/run.hpp"

/// A Kalman filter for each cell of 4x4 pixels. A cell's gain is the share that it gives a new
/// frame, and also the variance that is left in its averages, as a share of the noise's.
namespace edgepipe::kernels {

inline constexpr int kDenoiseCell = 4;

struct DenoiseCell {
  float mean;      ///< Of the change.
  float variance;  ///< About that, scaled so that noise alone gives the noise's own.
};

struct alignas(16) NoiseLevel {
  Histogram spreads;  ///< Zeros between two frames.
  float sigma;
  int frames;            ///< How many it has been measured in, up to a few.
  unsigned blocks_done;  ///< Of those on a GPU that count the spreads. Likewise zero.
};

struct DenoiseMemory {
  static constexpr float kAverageUnit = 256;
  static constexpr float kSpreadUnit = 4;

  Plane averages;  ///< 16 bits for each sample, in whole cells.
  Plane gains;     ///< A float for each cell and channel; 0 before the first frame.
  Plane cells;     ///< Likewise a `DenoiseCell`.
  Plane spreads;   ///< Likewise a byte: how much noise it may have.
  NoiseLevel* noise;
  float given_sigma;
  float least_gain;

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

  /// Makes the average the sample less `lag`, and returns it, in levels.
  EDGEPIPE_HOST_DEVICE float follow(int i, float lag) {
    const int average = clamp(
        samples.bytes[i] * 256 - static_cast<int>(lag * DenoiseMemory::kAverageUnit), 0, 255 * 256);
    averages.bytes[2 * i] = static_cast<std::uint8_t>(average);
    averages.bytes[2 * i + 1] = static_cast<std::uint8_t>(average >> 8);
    return static_cast<float>(average) * (1 / DenoiseMemory::kAverageUnit);
  }
};

/// Goes over the cells.
template <int Channels>
struct MeasureChange {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 1;

  ConstPlane source;
  Plane spreads;
  DenoiseMemory memory;

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int column, int row, const Writer& writer) const {
    DenoiseRow<Channels> rows[kDenoiseCell];
    EDGEPIPE_UNROLL
    for (int y = 0; y < kDenoiseCell; ++y)
      rows[y] =
          DenoiseRow<Channels>::load(source, memory, column * kDenoiseCell, row * kDenoiseCell + y);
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
      const int index = column * Channels + channel;
      const float scale = 1 / (1 + memory.gain(index, row));
      const float variance = larger((squares - sum * sum / 16) * (scale / 15), 0.F);
      memory.cell(index, row) = {sum / 16, variance};
      // Noise has as much of the finest pattern as of any other, and moving things far less.
      const float spread = std::sqrt(smaller(variance, chequers / 4 * scale));
      writer.store(round_to_byte(spread * DenoiseMemory::kSpreadUnit), spreads.row(row)[index]);
    }
  }
};

/// Takes the quietest quarter of the cells to be standing still.
struct MeasureNoise {
  /// Once all of a plane's spreads are counted.
  static EDGEPIPE_HOST_DEVICE void of(const DenoiseMemory& memory) {
    if (memory.gain(0, 0) != 0)
      follow(*memory.noise, memory.spreads.row_samples() * memory.spreads.height);
    EDGEPIPE_UNROLL
    for (std::uint32_t& bin : memory.noise->spreads.bins) bin = 0;
  }

  static EDGEPIPE_HOST_DEVICE void follow(NoiseLevel& noise, int cells) {
    // A cut must not pass for noise, nor a repeated frame for the end of it.
    const float measured = sigma_of(noise.spreads, cells);
    const float most = noise.frames < 2 ? kLevels : noise.sigma * 1.1F + 0.25F;
    noise.sigma = clamp(measured, noise.sigma * 0.93F, most);
    noise.frames = smaller(noise.frames + 1, 2);
  }

  /// Masks and black bars have no noise. If nearly nothing has, what does change is moving.
  static EDGEPIPE_HOST_DEVICE float sigma_of(const Histogram& spreads, int cells) {
    constexpr float kQuartileOfNoise = 0.83F;
    const int changed = cells - static_cast<int>(spreads.bins[0]);
    if (changed * 4 <= cells) return 0;
    int level = 1;
    std::uint32_t to_go = divide_up(changed, 4);
    for (; to_go > spreads.bins[level]; ++level) to_go -= spreads.bins[level];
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

  static constexpr float kFaintest = 0.05F;

  /// How a cell follows the new frame.
  struct Course {
    float shift;  ///< What the light has changed by, around it. That is followed at once.
    float gain;
    float tolerance;  ///< A pixel whose change has a larger square is followed more closely.
  };

  /// Each test for motion allows for about three of its own standard deviations.
  EDGEPIPE_HOST_DEVICE Course course(int index, int row, float noise, float last_gain) const {
    float mean = 0;
    float squared_means = 0;
    float variance = 0;
    EDGEPIPE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const int beside = index + (i % 3 - 1) * Channels;
      const DenoiseCell other =
          memory.cell(beside >= 0 && beside < memory.spreads.width * Channels ? beside : index,
                      clamp(row + i / 3 - 1, 0, memory.spreads.height - 1));
      mean += other.mean * (1.F / 9);
      squared_means += other.mean * other.mean * (1.F / 9);
      variance += other.variance * (1.F / 9);
    }
    const DenoiseCell own = memory.cell(index, row);
    const float noise_of_change = noise * (1 + last_gain);
    const float chance = noise_of_change * (1.F / 144);
    const float shift = mean * mean > chance ? mean - chance / mean : 0;
    const float uneven = larger(own.variance - 2.1F * noise, 2 * (variance - 1.35F * noise));
    // A difference in a whole cell's mean counts for more, since that is what a trail is.
    const float even =
        larger((own.mean - shift) * (own.mean - shift) - noise_of_change * (9.F / 16),
               squared_means - mean * mean - noise_of_change * (2.2F / 16));
    const float motion = larger(0.F, larger(uneven, 12 * even));
    const float doubt = last_gain * noise + motion;
    return {shift, larger(doubt / (doubt + noise), memory.least_gain),
            12 * (noise_of_change + motion)};
  }

  /// What moves cannot be averaged over time. So each 2x2 is drawn towards its mean, by the share
  /// of the cell's fine detail that the noise which is left explains.
  static EDGEPIPE_HOST_DEVICE void smooth(float (&cell)[kHeight][kWidth], float noise_left) {
    float details[kHeight][kWidth];
    float energy = 0;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kHeight * kWidth; ++i) {
      const int y = i / kWidth;
      const int x = i % kWidth;
      const float sum =
          cell[y & 2][x & 2] + cell[y & 2][x | 1] + cell[y | 1][x & 2] + cell[y | 1][x | 1];
      details[y][x] = cell[y][x] - sum / 4;
      energy += details[y][x] * details[y][x];
    }
    const float share = smaller(0.75F, 8 * noise_left / larger(energy, 1e-3F));
    EDGEPIPE_UNROLL
    for (int i = 0; i < kHeight * kWidth; ++i)
      cell[i / kWidth][i % kWidth] -= share * details[i / kWidth][i % kWidth];
  }

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    const float sigma = memory.given_sigma > 0 ? memory.given_sigma : memory.noise->sigma;
    DenoiseRow<Channels> rows[kHeight];
    EDGEPIPE_UNROLL
    for (int y = 0; y < kHeight; ++y)
      rows[y] = DenoiseRow<Channels>::load(source, memory, x, top + y);
    EDGEPIPE_UNROLL
    for (int channel = 0; channel < Channels; ++channel) {
      const int index = x / kWidth * Channels + channel;
      float& kept_gain = memory.gain(index, top / kHeight);
      const auto [shift, gain, tolerance] =
          kept_gain == 0 || sigma < kFaintest
              ? Course{0, 1, 1}
              : course(index, top / kHeight, sigma * sigma, kept_gain);
      kept_gain = gain;
      const float strictness = 1 / tolerance;
      float cell[kHeight][kWidth];
      EDGEPIPE_UNROLL
      for (int i = 0; i < kHeight * kWidth; ++i) {
        DenoiseRow<Channels>& row = rows[i / kWidth];
        const int at = i % kWidth * Channels + channel;
        const float change = row.change(at) - shift;
        cell[i / kWidth][i % kWidth] =
            row.follow(at, change * (1 - gain) * as_share(2 - change * change * strictness));
      }
      smooth(cell, gain * gain * sigma * sigma);
      EDGEPIPE_UNROLL
      for (int i = 0; i < kHeight * kWidth; ++i)
        rows[i / kWidth].samples.at(i % kWidth, channel) =
            round_to_byte(cell[i / kWidth][i % kWidth]);
    }
    EDGEPIPE_UNROLL
    for (int y = 0; y < kHeight; ++y) {
      writer.store(rows[y].samples, target, x, top + y);
      rows[y].averages.store(memory.averages, x, top + y);
    }
  }
};

namespace cuda {
/// `MeasureChange`, and `MeasureNoise` for the jobs that count, in one launch.
void measure_change(const Stream& stream, const PlaneJobs& jobs,
                    const PerPlane<DenoiseMemory>& memories);
}  // namespace cuda

}  // namespace edgepipe::kernels
