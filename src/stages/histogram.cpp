#include "kernels/tones/histogram.hpp"

#include <cstring>

#include "stages/support/conversion.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

using kernels::kLevels;

/// The lowest level with at least `rank` samples at or below it.
int level_of_rank(const kernels::Histogram& counts, std::uint64_t rank) {
  int level = 0;
  for (std::uint64_t seen = counts.bins[0]; seen < rank; seen += counts.bins[level]) ++level;
  return level;
}

Brightness brightness_of(const ConstPlane& data, int bin_count) {
  kernels::Histogram counts{};
  std::memcpy(&counts, data.data, sizeof counts);
  Brightness brightness;
  brightness.bins.resize(bin_count);
  std::uint64_t total = 0;
  std::uint64_t sum = 0;
  for (int level = 0; level < kLevels; ++level) {
    const std::uint64_t count = counts.bins[level];
    brightness.bins[level * bin_count / kLevels] += count;
    total += count;
    sum += count * level;
  }
  brightness.mean = static_cast<double>(sum) / static_cast<double>(total);
  brightness.min = level_of_rank(counts, 1);
  brightness.max = level_of_rank(counts, total);
  for (const int percent : {1, 5, 25, 50, 75, 95, 99}) {
    brightness.percentiles[percent] = level_of_rank(counts, (total * percent + 99) / 100);
  }
  return brightness;
}

Stage configure_histogram(const Arguments& arguments) {
  return [bin_count = arguments.get<int>("bins")](Recipe& recipe, const Picture& input) {
    recipe.add_result(
        count_luma(recipe, with_luma_plane(recipe, input)),
        [bin_count](const ConstPlane& counts) { return brightness_of(counts, bin_count); });
    return input;
  };
}

const StageRegistration kHistogramStage({
    .name = "histogram",
    .summary = "Measures brightness, and passes the picture on.",
    .details =
        "Counts luma as it is stored (16 to 235 in limited-range video), or the gray of an RGB "
        "picture. A .jsonl output gets mean, min, max, percentiles (1, 5, 25, 50, 75, 95 and 99, "
        "by nearest rank) and bins.",
    .example = "bins: 64",
    .parameters =
        {
            {"bins", Integer{1, kLevels}, kLevels,
             "How many equal parts 0 to 255 is cut into. The other figures stay exact."},
        },
    .configure = configure_histogram,
    .keeps_places = true,
    .gives = Gives::measurements,
});

}  // namespace
}  // namespace edgepipe
