#include "kernels/cpu/look_up.hpp"

#include <algorithm>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/tones/tables.hpp"

namespace edgepipe::kernels::cpu {
namespace {

void threshold_row(const std::uint8_t* source, int samples, TwoTones tones, std::uint8_t threshold,
                   std::uint8_t* target) {
  for (int x = 0; x < samples; ++x) target[x] = tones.of(source[x], threshold);
}

}  // namespace

void look_up(const ConstPlane& source, const LookupTable& table, const Plane& target) {
  const TwoTones tones{table.values[0], table.values[kLevels - 1]};
  const auto* end = std::end(table.values);
  const auto differs_from = [](int tone) { return [=](int value) { return value != tone; }; };
  const auto* step = std::find_if(table.values, end, differs_from(tones.at_or_below));
  if (std::any_of(step, end, differs_from(tones.above)))
    return cv::LUT(as_mat(source), as_mat({{kLevels, 1}, table.values, kLevels}), as_mat(target));
  // A table of one step is a comparison, which vectorises as a lookup does not.
  const auto threshold = static_cast<std::uint8_t>(step - table.values - 1);
  for_each_row(source.height, [&](int y) {
    threshold_row(source.row(y), source.row_samples(), tones, threshold, target.row(y));
  });
}

}  // namespace edgepipe::kernels::cpu
