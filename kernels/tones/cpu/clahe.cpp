#include "kernels/tones/cpu/clahe.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/cpu/counters.hpp"
#include "kernels/cpu/rounding.hpp"
#include "kernels/cpu/vectorised.hpp"

namespace edgepipe::kernels::cpu {
namespace {

Histogram count_tile(const ConstPlane& source, const ClaheGrid& grid, int tile) {
  const int left = tile % grid.columns * grid.tile_width;
  const int top = tile / grid.columns * grid.tile_height;
  const int inside = clamp(source.width - left, 0, grid.tile_width);
  Counters counters;
  Histogram counts{};
  for (int y = top; y < top + grid.tile_height; ++y) {
    const std::uint8_t* row = source.row(reflect(y, source.height));
    if (inside > 0) counters.count(row + left, inside);
    for (int x = inside; x < grid.tile_width; ++x)
      ++counts.bins[row[reflect(left + x, source.width)]];
  }
  counters.add_to(counts);
  const auto [black, white] = grid.range;
  for (int i = 0; i < black; ++i) counts.bins[black] += std::exchange(counts.bins[i], 0);
  for (int i = white + 1; i < kLevels; ++i) counts.bins[white] += std::exchange(counts.bins[i], 0);
  return counts;
}

void make_table(const Histogram& counts, ClaheGrid grid, std::uint8_t* table) {
  int excess = 0;
  for (const std::uint32_t count : counts.bins)
    excess += larger(static_cast<int>(count) - grid.limit, 0);
  const auto [black, white] = grid.range;
  const Shares shares(grid, excess);
  int at_or_below[kLevels] = {};
  for (int i = 0; i < shares.rest; ++i) at_or_below[black + i * shares.step] = 1;
  for (int level = black, sum = 0; level <= white; ++level) {
    sum += smaller(static_cast<int>(counts.bins[level]), grid.limit) + shares.each +
           at_or_below[level];
    at_or_below[level] = sum;
  }
  std::fill(at_or_below + white + 1, std::end(at_or_below), at_or_below[white]);
  for (int level = 0; level < kLevels; ++level)
    table[level] = clahe_entry(grid, at_or_below[level]);
}

void blend_row(const std::uint32_t* fours, const float* rights, float down, int width,
               std::uint8_t* __restrict row) {
  for (int x = 0; x < width; ++x)
    row[x] = round_within(BlendTables::blend(fours[x], rights[x], down));
}

void blend_strip(const BlendTables& blend, int begin, int end) {
  const int width = blend.source.width;
  std::vector<int> starts(width);
  std::vector<float> rights(width);
  std::vector<std::uint32_t> fours(width);
  for (int x = 0; x < width; ++x) {
    const auto [corner, right] = BlendTables::between(x, blend.tiles_across_pixel);
    starts[x] = corner * (blend.corners.stride / 4);
    rights[x] = right;
  }
  for (int y = begin; y < end; ++y) {
    const auto [corner_row, down] = BlendTables::between(y, blend.tiles_down_pixel);
    const auto* entries =
        reinterpret_cast<const std::uint32_t*>(blend.corners.row(corner_row * (blend.columns + 1)));
    // The lookup has a loop to itself, so that the blend vectorises.
    const std::uint8_t* levels = blend.source.row(y);
    for (int x = 0; x < width; ++x) fours[x] = entries[starts[x] + levels[x]];
    blend_row(fours.data(), rights.data(), down, width, blend.target.row(y));
  }
}

}  // namespace

void clahe_tables(const ConstPlane& source, const ClaheGrid& grid, const Plane& tables) {
  const auto make_tables = [&](int begin, int end) {
    for (int tile = begin; tile < end; ++tile)
      make_table(count_tile(source, grid, tile), grid, tables.row(tile));
  };
  vectorised_rows(tables.height, make_tables, divide_up(tables.height, 16));
}

void blend_tables(const BlendTables& blend) {
  vectorised_rows(blend.source.height, [&](int begin, int end) { blend_strip(blend, begin, end); });
}

}  // namespace edgepipe::kernels::cpu
