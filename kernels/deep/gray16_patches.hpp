#pragma once

#include "kernels/deep/gray16.hpp"
#include "kernels/deep/samples.hpp"

namespace edgepipe::kernels {

/// `Bits` is what a sample takes up in the source.
template <int Bits, bool IsBigEndian = false>
struct UnpackGray {
  static constexpr int kWidth = 8;
  static constexpr int kHeight = 4;
  using Words = PackedRun<kWidth, 2>;

  ConstPlane source;
  Plane target;
  SampleChange change;

  /// MIPI's packing: a byte of each sample's highest bits, and then all of their lowest.
  EDGEPIPE_HOST_DEVICE int packed_sample(int x, int i, int y) const {
    constexpr int kGroup = Bits == 12 ? 2 : 4;
    constexpr int kLow = Bits - 8;
    if (x + i >= target.width || y >= target.height) return 0;
    const std::uint8_t* group = source.row(y) + (x / kGroup + i / kGroup) * (kGroup * Bits / 8);
    const int bit = i % kGroup * kLow;
    const std::uint8_t* lows = group + kGroup + bit / 8;
    const int low = bit % 8 + kLow > 8 ? lows[0] | lows[1] << 8 : lows[0];
    return group[i % kGroup] << kLow | (low >> bit % 8 & ((1 << kLow) - 1));
  }

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    constexpr int kBytes = Bits == 8 ? 1 : 2;
    [[maybe_unused]] PackedRun<kWidth, kBytes> in[kHeight];
    if constexpr (Bits % 8 == 0) PackedRun<kWidth, kBytes>::load_rows(source, x, y, in);
    Words out[kHeight] = {};
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      EDGEPIPE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        int sample = 0;
        if constexpr (Bits % 8 == 0) {
          sample = sample_at<kBytes>(in[row], i);
        } else {
          sample = packed_sample(x, i, y + row);
        }
        if constexpr (IsBigEndian) sample = sample >> 8 | (sample & 0xff) << 8;
        const std::uint32_t value = larger((sample >> change.shift_down) - change.subtracted, 0);
        out[row].words[i / 2] |= value << i % 2 * 16;
      }
    }
    Words::store_rows(out, target, x, y);
  }
};

struct ApplyWindow {
  static constexpr int kWidth = 8;
  static constexpr int kHeight = 4;

  ConstPlane source;
  const Window* window;
  Plane gray;

  EDGEPIPE_HOST_DEVICE void operator()(int x, int y) const {
    PackedRun<kWidth, 2> in[kHeight];
    PackedRun<kWidth, 2>::load_rows(source, x, y, in);
    const float low = window->low;
    const float scale = 255 / (window->high - low);
    PackedRun<kWidth> out[kHeight];
    EDGEPIPE_UNROLL
    for (int row = 0; row < kHeight; ++row) {
      const auto level = [&](int i) { return (as_float(sample_at<2>(in[row], i)) - low) * scale; };
      out[row] = {{round_to_bytes(level(0), level(1), level(2), level(3)),
                   round_to_bytes(level(4), level(5), level(6), level(7))}};
    }
    PackedRun<kWidth>::store_rows(out, gray, x, y);
  }
};

/// The samples that percentiles are taken from. Its rows are staggered, or they could all miss a
/// stripe.
struct SampleGrid {
  static constexpr int kColumns = 128;
  static constexpr int kRows = 64;
  static constexpr int kSize = kColumns * kRows;

  static EDGEPIPE_HOST_DEVICE int at(const ConstPlane& plane, int index) {
    const int row = index / kColumns;
    const int across = index % kColumns * kRows + row * 27 % kRows;
    return sample_at<2>(plane, across * plane.width / kSize,
                        (2 * row + 1) * plane.height / (2 * kRows));
  }

  /// A sample's part in two counts, which share a word.
  static EDGEPIPE_HOST_DEVICE int is_below(int sample, int first, int second) {
    return (sample < first ? 1 : 0) + (sample < second ? 0x10000 : 0);
  }
};

/// `count_below(first, second)` sums `SampleGrid::is_below` over the grid.
template <typename Count>
EDGEPIPE_HOST_DEVICE Window next_window(const Window& last, const WindowRule& rule,
                                        const Count& count_below) {
  constexpr int kLeastSpan = 16;  // Or a flat picture would show only its noise.
  constexpr int kHighest = 0xffff;
  const int zeros = count_below(1, 0);
  const int left_out = (SampleGrid::kSize - zeros) / 200;
  const int low_rank = smaller(zeros + left_out, SampleGrid::kSize - 1);
  int low = 0;
  int high = 0;
  for (int bit = 0x8000; bit > 0; bit >>= 1) {
    const int counts = count_below(low | bit, high | bit);
    if ((counts & 0xffff) <= low_rank) low |= bit;
    if (counts >> 16 < SampleGrid::kSize - left_out) high |= bit;
  }
  if (high - low < kLeastSpan) {
    low = clamp((low + high - kLeastSpan) / 2, 0, kHighest - kLeastSpan);
    high = low + kLeastSpan;
  }
  if (rule.low != WindowRule::kFromPicture) {
    low = rule.low;
    high = larger(high, low + kLeastSpan);
  } else if (rule.high != WindowRule::kFromPicture) {
    high = rule.high;
    low = smaller(low, high - kLeastSpan);
  }
  const Window own{static_cast<float>(low), static_cast<float>(high)};
  // A picture that the last window would show all black or all white takes its own at once.
  if (last.low == last.high || own.low >= last.high || own.high <= last.low) return own;
  return {last.low + (own.low - last.low) * rule.share,
          last.high + (own.high - last.high) * rule.share};
}

}  // namespace edgepipe::kernels
