#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "kernels/cpu/vectorised.hpp"
#include "kernels/geometry/resize.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels::cpu {

/// An axis on which each target pixel mixes two neighbours, by weights that add up to `whole`.
struct TwoTaps {
  const BilinearTap* taps;
  std::uint16_t whole;
};

/// Mixes neighbours along a row, which has two pixels or more.
template <int Channels>
class RowMixer {
 public:
  RowMixer(TwoTaps across, int source_width, int width)
      : whole_(across.whole), starts_(width), shares_(width * Channels) {
    for (int x = 0; x < width; ++x) {
      // The last pixel of the source is the second of its pair, as nothing follows it.
      const BilinearTap tap = across.taps[x];
      const bool is_last = tap.index == source_width - 1;
      starts_[x] = (is_last ? tap.index - 1 : tap.index) * Channels;
      std::fill_n(&shares_[x * Channels], Channels, is_last ? whole_ : tap.weight);
    }
  }

  /// Stores `finish(sum)` for each sample. `pairs` is room for twice as many.
  template <typename Sample, typename Result, typename Finish>
  void mix(const Sample* row, Sample* __restrict pairs, Result* __restrict results,
           Finish finish) const {
    // Fetching has a loop to itself, so that the other vectorises.
    const auto width = static_cast<int>(starts_.size());
#pragma GCC unroll 8
    for (int x = 0; x < width; ++x)
      std::memcpy(pairs + 2 * Channels * x, row + starts_[x], 2 * Channels * sizeof(Sample));
    for (int x = 0; x < width; ++x, pairs += 2 * Channels) {
      for (int c = 0; c < Channels; ++c) {
        const std::uint16_t share = shares_[x * Channels + c];
        const auto rest = static_cast<std::uint16_t>(whole_ - share);
        results[x * Channels + c] =
            static_cast<Result>(finish(pairs[c] * rest + pairs[Channels + c] * share));
      }
    }
  }

 private:
  std::uint16_t whole_;
  std::vector<int> starts_;
  std::vector<std::uint16_t> shares_;
};

/// Calls `store(sum_at, row)` for each row of the target, where `sum_at(i)` is a sample's sum.
/// It mixes along the rows first, into a `Sum`, which must hold 255 times `across.whole`.
template <int Channels, typename Sum, typename Store>
void resize_by_two_taps(const ConstPlane& source, const Plane& target, TwoTaps across, TwoTaps down,
                        const Store& store) {
  const RowMixer<Channels> mixer(across, source.width, target.width);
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
