// Finds the cheapest exact form of a user's kernel.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>

#include "kernels/filters/convolve.hpp"

namespace edgepipe::kernels {
namespace {

bool is_whole(double value) { return std::abs(value - std::round(value)) < 1e-9; }

/// The largest number of which all are whole multiples: 0.25 for {0.25, 0.5}. Looks at decimal
/// fractions, since that is what people type.
std::optional<double> common_unit(const std::vector<double>& values) {
  constexpr int kMostDecimals = 8;
  double power = 1;
  for (int decimals = 0; decimals <= kMostDecimals; ++decimals, power *= 10) {
    if (!std::ranges::all_of(values, [&](double value) { return is_whole(value * power); })) {
      continue;
    }
    std::int64_t divisor = 0;
    for (const double value : values) divisor = std::gcd(divisor, std::llround(value * power));
    if (divisor != 0) return static_cast<double>(divisor) / power;
  }
  return std::nullopt;
}

/// Sets the row and column taps if their product is the kernel.
void factorise(const std::vector<double>& taps, double scale, Convolution& convolution) {
  const auto largest = std::ranges::max_element(taps, {}, [](double tap) { return std::abs(tap); });
  if (*largest == 0) return;
  const int width = convolution.width;
  const int pivot = static_cast<int>(largest - taps.begin());
  const int pivot_x = pivot % width;

  std::vector<double> row(largest - pivot_x, largest - pivot_x + width);
  const bool whole = std::ranges::all_of(taps, is_whole);
  const double unit = std::copysign(whole ? common_unit(row).value_or(1) : 1, *largest);
  for (double& tap : row) tap /= unit;

  std::vector<double> column;
  double error = 0;
  for (int y = 0; y < convolution.height; ++y) {
    column.push_back(taps[y * width + pivot_x] / row[pivot_x]);
    for (int x = 0; x < width; ++x) error += std::abs(taps[y * width + x] - column[y] * row[x]);
  }
  // Taps printed with a few decimals are never exactly separable. Whole ones have to be.
  const double tolerated_levels = whole ? 0 : 0.05;
  if (error * 255 * std::abs(scale) > tolerated_levels) return;
  convolution.row_taps.assign(row.begin(), row.end());
  convolution.column_taps.assign(column.begin(), column.end());
}

}  // namespace

Convolution::Convolution(const std::vector<std::vector<double>>& rows, double divisor)
    : width(static_cast<int>(rows.front().size())), height(static_cast<int>(rows.size())) {
  std::vector<double> values;
  for (const auto& row : rows) values.insert(values.end(), row.begin(), row.end());

  // Whole taps pay only while their sums stay exact in a float.
  constexpr double kLargestExactGain = (1 << 24) / 255.0;
  double magnitude = 0;
  for (const double value : values) magnitude += std::abs(value);
  double scale = 1 / divisor;
  if (const auto unit = common_unit(values); unit && magnitude / *unit <= kLargestExactGain) {
    for (double& value : values) value = std::round(value / *unit);
    scale = *unit / divisor;
  }

  taps.assign(values.begin(), values.end());
  rescale.scale = static_cast<float>(scale);
  factorise(values, scale, *this);
}

}  // namespace edgepipe::kernels
