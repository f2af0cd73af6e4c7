#include "kernels/tones/tables.hpp"

#include <array>

#include "kernels/for_each_patch.hpp"
#include "kernels/tones/tables_math.hpp"

namespace edgepipe::kernels {
namespace {

std::array<Population, kLevels> accumulate(const Histogram& counts) {
  std::array<Population, kLevels> cumulative;
  Population so_far;
  for (int level = 0; level < kLevels; ++level) {
    cumulative[level] = so_far = so_far + Population::at(level, counts.bins[level]);
  }
  return cumulative;
}

}  // namespace

void equalizing_table(const Stream& stream, const Histogram* counts, LumaRange range,
                      LookupTable* table) {
  if (stream.launch([&] { cuda::equalizing_table(stream, counts, range, table); })) return;
  const auto cumulative = accumulate(*counts);
  std::uint64_t darkest = 0;
  for (int level = 0; level < kLevels && darkest == 0; ++level) darkest = counts->bins[level];
  for (int level = 0; level < kLevels; ++level) {
    table->values[level] =
        equalized(level, cumulative[level].count, darkest, cumulative.back().count, range);
  }
}

void otsu_table(const Stream& stream, const Histogram* counts, TwoTones tones, LookupTable* table,
                std::int32_t* threshold) {
  if (stream.launch([&] { cuda::otsu_table(stream, counts, tones, table, threshold); })) return;
  const auto cumulative = accumulate(*counts);
  OtsuSplit best(0, cumulative.front(), cumulative.back());
  for (int level = 1; level < kLevels; ++level) {
    const OtsuSplit split(level, cumulative[level], cumulative.back());
    if (split.beats(best)) best = split;
  }
  *threshold = best.level();
  for (int level = 0; level < kLevels; ++level) table->values[level] = tones.of(level, *threshold);
}

void smooth_tables(const Stream& stream, const ConstPlane& fresh, float share,
                   const Plane& remembered, const Plane& tables) {
  for_each_patch(stream, fresh, SmoothTables{fresh, share, remembered, tables});
}

}  // namespace edgepipe::kernels
