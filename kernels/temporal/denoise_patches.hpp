#pragma once

#include "kernels/run.hpp"
#include "kernels/temporal/denoise.hpp"
#include "kernels/tones/histogram.hpp"

/// A Kalman filter for each cell of 4x4 pixels. A cell's gain is the share that it gives a new
/// frame, and also the variance that is left in its averages, as a share of the noise's.
namespace edgepipe::kernels {

inline constexpr int kDenoiseCell = 4;

struct alignas(8) DenoiseCell {
  float mean;      ///< Of the change.
  float variance;  ///< About that, scaled so that noise alone gives the noise's own.
};

/// A cell's averages, in reading order and two to a word.
struct alignas(16) CellAverages {
  std::uint32_t words[kDenoiseCell * kDenoiseCell / 2];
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

  Plane averages;  ///< `CellAverages` for each cell and channel.
  Plane gains;     ///< Likewise a float; 0 before the first frame.
  Plane cells;     ///< Likewise a `DenoiseCell`.
  Plane spreads;   ///< Likewise a byte: how much noise it may have.
  NoiseLevel* noise;
  float given_sigma;
  float least_gain;

  EDGEPIPE_HOST_DEVICE CellAverages& averages_of(int index, int row) const {
    return reinterpret_cast<CellAverages*>(averages.row(row))[index];
  }
  EDGEPIPE_HOST_DEVICE float& gain(int index, int row) const {
    return reinterpret_cast<float*>(gains.row(row))[index];
  }
  EDGEPIPE_HOST_DEVICE DenoiseCell& cell(int index, int row) const {
    return reinterpret_cast<DenoiseCell*>(cells.row(row))[index];
  }
};

/// A cell of each channel: the new samples, and what is kept. A GPU waits for it all at once.
template <int Channels>
struct DenoiseCells {
  using Row = PackedRun<kDenoiseCell, Channels>;

  EDGEPIPE_HOST_DEVICE DenoiseCells(const ConstPlane& source, const DenoiseMemory& memory,
                                    int column, int row) {
    EDGEPIPE_UNROLL
    for (int channel = 0; channel < Channels; ++channel) {
      averages[channel] = memory.averages_of(column * Channels + channel, row);
      gains[channel] = memory.gain(column * Channels + channel, row);
    }
    Row::load_rows(source, column * kDenoiseCell, row * kDenoiseCell, rows);
  }

  /// The bits of `kRaised` plus the sample with this place in the cell, in an average's units.
  EDGEPIPE_HOST_DEVICE int raised_sample(int channel, int i) const {
    const int at = i % kDenoiseCell * Channels + channel;
    return raised_byte<1>(rows[i / kDenoiseCell].words[at / 4], at % 4);
  }

  /// In the same units.
  EDGEPIPE_HOST_DEVICE float change(int channel, int i) const {
    return float_of_bits(raised_sample(channel, i)) -
           float_of_bits(raised_half(averages[channel].words[i / 2], i % 2));
  }

  Row rows[kDenoiseCell];
  CellAverages averages[Channels];
  float gains[Channels];
};

/// Goes over the cells.
template <int Channels>
struct MeasureChange {
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 4;

  ConstPlane source;
  Plane spreads;
  DenoiseMemory memory;

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int column, int top, const Writer& writer) const {
    EDGEPIPE_NO_UNROLL
    for (int row = top; row < smaller(top + kHeight, spreads.height); ++row) {
      const DenoiseCells<Channels> cells(source, memory, column, row);
      EDGEPIPE_UNROLL
      for (int channel = 0; channel < Channels; ++channel) {
        const int index = column * Channels + channel;
        const float spread = measure(cells, channel, memory.cell(index, row));
        writer.store(round_to_byte(spread * DenoiseMemory::kSpreadUnit), spreads.row(row)[index]);
      }
    }
  }

  /// Returns the spread.
  static EDGEPIPE_HOST_DEVICE float measure(const DenoiseCells<Channels>& cells, int channel,
                                            DenoiseCell& cell) {
    float sum = 0;
    float squares = 0;
    float chequers = 0;
    EDGEPIPE_UNROLL
    for (int quarter = 0; quarter < 4; ++quarter) {
      float four[4];
      EDGEPIPE_UNROLL
      for (int i = 0; i < 4; ++i) {
        four[i] = cells.change(channel, quarter / 2 * 8 + quarter % 2 * 2 + i / 2 * 4 + i % 2);
        squares += four[i] * four[i];
      }
      const float falling = four[0] + four[3];
      const float rising = four[1] + four[2];
      sum += falling + rising;
      chequers += (falling - rising) * (falling - rising);
    }
    constexpr float kLevel = 1 / DenoiseMemory::kAverageUnit;
    const float scale = 1 / (1 + cells.gains[channel]) * (kLevel * kLevel);
    const float variance = larger((squares - sum * sum / 16) * (scale / 15), 0.F);
    cell = {sum * (kLevel / 16), variance};
    // Noise has as much of the finest pattern as of any other, and moving things far less.
    return std::sqrt(smaller(variance, chequers / 4 * scale));
  }
};

/// Takes the quietest quarter of the cells to be standing still.
struct MeasureNoise {
  /// Once all of a plane's spreads are counted, and taken out of the memory.
  static EDGEPIPE_HOST_DEVICE void of(const DenoiseMemory& memory, const Histogram& spreads) {
    if (memory.gain(0, 0) == 0) return;
    NoiseLevel& noise = *memory.noise;
    // A cut must not pass for noise, nor a repeated frame for the end of it.
    const float measured = sigma_of(spreads, memory.spreads.row_samples() * memory.spreads.height);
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

  /// A cell, and the means over it and the eight around it.
  struct Surroundings {
    DenoiseCell own;
    float mean = 0;
    float squared_means = 0;
    float variance = 0;
  };

  EDGEPIPE_HOST_DEVICE Surroundings surroundings(int column, int channel, int row) const {
    Surroundings around{memory.cell(column * Channels + channel, row)};
    EDGEPIPE_UNROLL
    for (int i = 0; i < 9; ++i) {
      const auto beside = [](int at, int step, int size) {
        return step < 0 ? larger(at - 1, 0) : smaller(at + step, step > 0 ? size - 1 : at);
      };
      const DenoiseCell other =
          memory.cell(beside(column, i % 3 - 1, memory.spreads.width) * Channels + channel,
                      beside(row, i / 3 - 1, memory.spreads.height));
      around.mean += other.mean * (1.F / 9);
      around.squared_means += other.mean * other.mean * (1.F / 9);
      around.variance += other.variance * (1.F / 9);
    }
    return around;
  }

  /// Each test for motion allows for about three of its own standard deviations.
  EDGEPIPE_HOST_DEVICE Course course(const Surroundings& around, float noise,
                                     float last_gain) const {
    const auto [own, mean, squared_means, variance] = around;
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
      details[y][x] = add_exact_product(sum, -0.25F, cell[y][x]);
      energy += details[y][x] * details[y][x];
    }
    const float share = smaller(0.75F, 8 * noise_left / larger(energy, 1e-3F));
    EDGEPIPE_UNROLL
    for (int i = 0; i < kHeight * kWidth; ++i)
      cell[i / kWidth][i % kWidth] -= share * details[i / kWidth][i % kWidth];
  }

  /// Renews the averages, and gives them in levels.
  static EDGEPIPE_HOST_DEVICE CellAverages follow(const DenoiseCells<Channels>& cells, int channel,
                                                  const Course& course,
                                                  float (&levels)[kHeight][kWidth]) {
    constexpr float kUnit = DenoiseMemory::kAverageUnit;
    const float strictness = 1 / course.tolerance / (kUnit * kUnit);
    int raised[kHeight * kWidth];
    EDGEPIPE_UNROLL
    for (int i = 0; i < kHeight * kWidth; ++i) {
      const float change = cells.change(channel, i) - course.shift * kUnit;
      const float lag = change * (1 - course.gain) * as_share(2 - change * change * strictness);
      raised[i] = clamp(cells.raised_sample(channel, i) - static_cast<int>(lag), kRaisedBits,
                        kRaisedBits + 255 * 256);
      levels[i / kWidth][i % kWidth] =
          add_exact_product(float_of_bits(raised[i]), 1 / kUnit, -kRaised / kUnit);
    }
    CellAverages averages;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kHeight * kWidth; i += 2)
      averages.words[i / 2] = pick_bytes(raised[i], raised[i + 1], 0x5410);
    return averages;
  }

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    const int column = x / kWidth;
    const int row = top / kHeight;
    const float sigma = memory.given_sigma > 0 ? memory.given_sigma : memory.noise->sigma;
    const DenoiseCells<Channels> cells(source, memory, column, row);
    Surroundings around[Channels];
    EDGEPIPE_UNROLL
    for (int channel = 0; channel < Channels; ++channel)
      around[channel] = surroundings(column, channel, row);

    std::uint32_t results[kHeight][Channels];
    EDGEPIPE_UNROLL
    for (int channel = 0; channel < Channels; ++channel) {
      const float last_gain = cells.gains[channel];
      const Course chosen = last_gain == 0 || sigma < kFaintest
                                ? Course{0, 1, 1}
                                : course(around[channel], sigma * sigma, last_gain);
      float cell[kHeight][kWidth];
      memory.gain(column * Channels + channel, row) = chosen.gain;
      memory.averages_of(column * Channels + channel, row) = follow(cells, channel, chosen, cell);
      smooth(cell, chosen.gain * chosen.gain * sigma * sigma);
      EDGEPIPE_UNROLL
      for (int y = 0; y < kHeight; ++y)
        results[y][channel] = round_to_bytes(cell[y][0], cell[y][1], cell[y][2], cell[y][3]);
    }
    PackedRun<kWidth, Channels> rows[kHeight];
    EDGEPIPE_UNROLL
    for (int y = 0; y < kHeight; ++y) rows[y] = interleaved<Channels>(results[y]);
    writer.store_rows(rows, target, x, top);
  }
};

namespace cuda {
/// `MeasureChange`, and `MeasureNoise` for the jobs that count, in one launch.
void measure_change(const Stream& stream, const PlaneJobs& jobs,
                    const PerPlane<DenoiseMemory>& memories);
}  // namespace cuda

}  // namespace edgepipe::kernels
