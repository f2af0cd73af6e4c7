#pragma once

#include <cstdint>
#include <numeric>

#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {

/// One axis, measured in a unit that makes both pixel sizes whole.
struct AreaAxis {
  AreaAxis(int source_size, int target_size)
      : source_pixel(target_size / std::gcd(source_size, target_size)),
        target_pixel(source_size / std::gcd(source_size, target_size)) {}

  EDGEPIPE_HOST_DEVICE int first_covered_by(int target) const {
    return static_cast<int>(static_cast<unsigned>(target * target_pixel) / source_pixel);
  }

  /// The last source pixel that the target pixels before this one cover.
  EDGEPIPE_HOST_DEVICE int last_before(int target) const {
    return static_cast<int>(static_cast<unsigned>(target * target_pixel - 1) / source_pixel);
  }

  /// Calls `visit(source, overlap)` for each source pixel that the target pixel covers.
  template <typename Visit>
  EDGEPIPE_HOST_DEVICE void cover(int target, int first, const Visit& visit) const {
    int left = target_pixel;
    int available = (first + 1) * source_pixel - target * target_pixel;
    for (int source = first; left > 0; ++source, available = source_pixel) {
      visit(source, static_cast<std::uint32_t>(available < left ? available : left));
      left -= available;
    }
  }

  int source_pixel;
  int target_pixel;
};

/// Divides the sum over a target pixel by its area, and rounds.
class AreaMean {
 public:
  AreaMean(const AreaAxis& columns, const AreaAxis& rows) {
    const auto area = static_cast<std::uint64_t>(columns.target_pixel) * rows.target_pixel;
    reciprocal_ = ((std::uint64_t{1} << 55) + area - 1) / area * 2;
  }

  template <typename Sum>
  EDGEPIPE_HOST_DEVICE std::uint32_t in_top_byte(Sum sum) const {
    return static_cast<std::uint32_t>((sum * reciprocal_ + (std::uint64_t{1} << 55)) >> 32);
  }

 private:
  std::uint64_t reciprocal_;  ///< Out of 2^56.
};

/// OpenCV's INTER_AREA is not used: it sums in floats, and differs between x86 and Arm.
template <int Channels>
class AreaResize {
 public:
  static constexpr int kWidth = 1;
  static constexpr int kHeight = 4;

  AreaResize(const ConstPlane& source, const Plane& target, NoSettings /*settings*/)
      : source_(source),
        target_(target),
        columns_(source.width, target.width),
        rows_(source.height, target.height),
        mean_(columns_, rows_) {}

  template <typename Writer>
  EDGEPIPE_HOST_DEVICE void operator()(int x, int top, const Writer& writer) const {
    const int first_column = columns_.first_covered_by(x);
    for (int y = top; y < top + kHeight && y < target_.height; ++y) {
      std::uint64_t sums[Channels] = {};
      rows_.cover(y, rows_.first_covered_by(y), [&](int row, std::uint32_t height) {
        const std::uint8_t* samples = source_.row(row);
        std::uint32_t row_sums[Channels] = {};
        columns_.cover(x, first_column, [&](int column, std::uint32_t width) {
          for (int c = 0; c < Channels; ++c) row_sums[c] += width * samples[column * Channels + c];
        });
        for (int c = 0; c < Channels; ++c) sums[c] += std::uint64_t{height} * row_sums[c];
      });
      for (int c = 0; c < Channels; ++c) {
        writer.store(static_cast<std::uint8_t>(mean_.in_top_byte(sums[c]) >> 24),
                     target_.row(y)[x * Channels + c]);
      }
    }
  }

 private:
  ConstPlane source_;
  Plane target_;
  AreaAxis columns_;
  AreaAxis rows_;
  AreaMean mean_;
};

}  // namespace edgepipe::kernels
