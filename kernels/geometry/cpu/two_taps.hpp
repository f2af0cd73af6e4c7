#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "kernels/cpu/vectorised.hpp"
#include "kernels/cpu/words.hpp"
#include "kernels/geometry/cpu/gather.hpp"
#include "kernels/geometry/resize.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels::cpu {

/// An axis on which each target pixel mixes two neighbours, by weights that add up to `whole`.
struct TwoTaps {
  const BilinearTap* taps;
  std::uint16_t whole;
};

/// Mixes neighbours along a row, which has two pixels or more.
template <int Channels, typename Sample>
class RowMixer {
 public:
  RowMixer(TwoTaps across, int source_width, int width)
      : whole_(across.whole), shares_(width * Channels) {
    std::vector<int> starts(width);
    for (int x = 0; x < width; ++x) {
      // The last pixel of the source is the second of its pair, as nothing follows it.
      const BilinearTap tap = across.taps[x];
      const bool is_last = tap.index == source_width - 1;
      starts[x] = (is_last ? tap.index - 1 : tap.index) * kPixelBytes;
      std::fill_n(&shares_[x * Channels], Channels, is_last ? whole_ : tap.weight);
    }
    pairs_ = {std::move(starts), source_width * kPixelBytes};
  }

  /// Stores `finish(sum)` for each sample. `pairs` is room for twice as many.
  template <typename Result, typename Finish>
  void mix(const Sample* row, Sample* __restrict pairs, Result* __restrict results,
           Finish finish) const {
    // Fetching has a loop to itself, so that the other vectorises.
    pairs_.copy(row, pairs);
    const auto width = static_cast<int>(shares_.size()) / Channels;
    for (int x = 0; x < width; ++x, pairs += 2 * Channels) {
      for (int c = 0; c < Channels; ++c) {
        const std::uint16_t share = shares_[x * Channels + c];
        const auto rest = static_cast<std::uint16_t>(whole_ - share);
        results[x * Channels + c] = static_cast<Result>(
            finish(sample_of(pairs, c) * rest + sample_of(pairs, Channels + c) * share));
      }
    }
  }

 private:
  static constexpr int kPixelBytes = Channels * sizeof(Sample);

  /// Two bytes are taken as a word, which spares the vectorised loop its shuffles.
  static std::uint16_t sample_of(const Sample* pair, int i) {
    if constexpr (kPixelBytes == 1) return load_word<2>(pair, 0) >> 8 * i & 0xff;
    return pair[i];
  }

  std::uint16_t whole_;
  std::vector<std::uint16_t> shares_;
  Gather<2 * kPixelBytes> pairs_;
};

/// Calls `store(sum_at, row)` for each row of the target, where `sum_at(i)` is a sample's sum.
/// It mixes along the rows first, into a `Sum`, which must hold 255 times `across.whole`.
template <int Channels, typename Sum, typename Store>
void resize_by_two_taps(const ConstPlane& source, const Plane& target, TwoTaps across, TwoTaps down,
                        const Store& store) {
  const RowMixer<Channels, std::uint8_t> mixer(across, source.width, target.width);
  const int samples = target.row_samples();
  vectorised_rows(target.height, [&](int begin, int end) {
    std::vector<std::uint8_t> pairs(2 * samples);
    std::vector<Sum> last_two(2 * samples);
    int held[] = {-1, -1};
    const auto mixed_row = [&](int y) {
      Sum* sums = &last_two[y % 2 * samples];
      if (std::exchange(held[y % 2], y) != y)
        mixer.mix(source.row(y), pairs.data(), sums, std::identity());
      return sums;
    };
    for (int y = begin; y < end; ++y) {
      const BilinearTap tap = down.taps[y];
      const Sum* upper = mixed_row(tap.index);
      const Sum* lower = tap.weight > 0 ? mixed_row(tap.index + 1) : upper;
      const auto rest = static_cast<std::uint16_t>(down.whole - tap.weight);
      store([=](int i) { return upper[i] * rest + lower[i] * tap.weight; }, target.row(y));
    }
  });
}

}  // namespace edgepipe::kernels::cpu
