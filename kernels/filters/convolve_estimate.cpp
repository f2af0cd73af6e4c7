#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/filters/convolve.hpp"

namespace edgepipe::kernels {

ConvolutionEstimate::ConvolutionEstimate(const Convolution& convolution) {
  constexpr int kLargestTap = 127 * 256;
  double largest = std::numeric_limits<float>::min();
  for (const double tap : convolution.taps) largest = std::max(largest, std::abs(tap));
  const double unit = largest / kLargestTap;

  // What the taps lose is taken to meet mid-gray. The other sums are for a white picture.
  double lost = 0;
  double lost_at_most = 0;
  double positive = 0;
  double negative = 0;
  double partial_sums = 0;
  for (const double tap : convolution.taps) {
    taps.push_back(static_cast<int>(std::lround(tap / unit)));
    const double loss = 127.5 * (tap - taps.back() * unit);
    lost += loss;
    lost_at_most += std::abs(loss);
    (tap > 0 ? positive : negative) += 255 * std::abs(tap);
    partial_sums += std::max(positive, negative);
  }
  const double factor = convolution.rescale.scale;
  scale = static_cast<float>(unit * factor);
  offset = static_cast<float>(lost * factor + convolution.rescale.offset);

  // Each partial sum is rounded. So are the products, two steps of the rescaling and four of the
  // estimate. The bound is a little above half a float's last place, for errors of errors.
  constexpr double kRounding = 0x1.01p-24;
  const double peak =
      (positive + negative) * std::abs(factor) + std::abs(convolution.rescale.offset);
  error = (lost_at_most + kRounding * partial_sums) * std::abs(factor) + 7 * kRounding * peak;
  if (positive + negative > std::numeric_limits<float>::max() / 2) error = 255;
}

}  // namespace edgepipe::kernels
