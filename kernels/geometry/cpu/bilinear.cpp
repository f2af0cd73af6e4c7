#include "kernels/geometry/cpu/bilinear.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/geometry/cpu/area_means.hpp"
#include "kernels/geometry/cpu/two_taps.hpp"

namespace edgepipe::kernels::cpu {
namespace {

constexpr std::uint16_t kWhole = 256;

std::uint8_t rounded(int sum) { return static_cast<std::uint8_t>((sum + 0x8000) >> 16); }

template <typename SumAt>
void store_rounded(SumAt sum_at, int samples, std::uint8_t* __restrict row) {
  for (int i = 0; i < samples; ++i) row[i] = rounded(sum_at(i));
}

void mix_rows(const ConstPlane source, BilinearTap tap, std::uint16_t* __restrict sums) {
  const std::uint8_t* upper = source.row(tap.index);
  const std::uint8_t* lower = tap.weight > 0 ? source.row(tap.index + 1) : upper;
  for (int i = 0; i < source.row_samples(); ++i)
    sums[i] = static_cast<std::uint16_t>(upper[i] * kWhole + (lower[i] - upper[i]) * tap.weight);
}

/// Mixing along a row costs the most, so it is done where there are fewer rows.
template <int Channels>
void resize_by_taps(const ConstPlane& source, const Plane& target, const BilinearTap* taps) {
  const TwoTaps across{taps, kWhole};
  const TwoTaps down{taps + target.width, kWhole};
  if (source.height <= target.height) {
    return resize_by_two_taps<Channels, std::uint16_t>(
        source, target, across, down,
        [&](auto sum_at, std::uint8_t* row) { store_rounded(sum_at, target.row_samples(), row); });
  }
  const RowMixer<Channels, std::uint16_t> mixer(across, source.width, target.width);
  vectorised_rows(target.height, [&](int begin, int end) {
    std::vector<std::uint16_t> sums(source.row_samples());
    std::vector<std::uint16_t> pairs(2 * target.row_samples());
    for (int y = begin; y < end; ++y) {
      mix_rows(source, down.taps[y], sums.data());
      mixer.mix(sums.data(), pairs.data(), target.row(y), [](int sum) { return rounded(sum); });
    }
  });
}

}  // namespace

void resize_bilinear(const ConstPlane& source, const Plane& target, const BilinearTap* taps) {
  if (source.width == 1) {
    return cv::resize(as_mat(source), as_mat(target), {target.width, target.height}, 0, 0,
                      cv::INTER_LINEAR_EXACT);
  }
  // At exactly half the size, the two methods are the same.
  if (source.width == 2 * target.width && source.height == 2 * target.height)
    return resize_area(source, target);
  with_channels(target.channels,
                [&](auto channels) { resize_by_taps<channels()>(source, target, taps); });
}

}  // namespace edgepipe::kernels::cpu
