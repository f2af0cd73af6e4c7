#include "kernels/geometry/cpu/area_means.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/cpu/vectorised.hpp"
#include "kernels/geometry/cpu/two_taps.hpp"
#include "kernels/geometry/resize_area.hpp"

namespace edgepipe::kernels::cpu {
namespace {

/// Up to here a pixel's sum fits 31 bits.
constexpr std::int64_t kLargestArea = INT32_MAX / 256;
constexpr int kLargestAreaForFloats = 4096;

template <int Channels>
void halve_row(const std::uint8_t* upper, const std::uint8_t* lower, int width,
               std::uint8_t* __restrict row) {
  for (int x = 0; x < width; ++x, upper += 2 * Channels, lower += 2 * Channels) {
    for (int c = 0; c < Channels; ++c) {
      row[x * Channels + c] = static_cast<std::uint8_t>(
          (upper[c] + upper[Channels + c] + lower[c] + lower[Channels + c] + 2) >> 2);
    }
  }
}

/// Rounds halves up.
template <typename SumAt>
void store_means(SumAt sum_at, int samples, int area, std::uint8_t* __restrict row) {
  const auto reciprocal = static_cast<float>(1.0 / area);
  const auto estimate = [&](int sum) { return static_cast<float>(sum) * reciprocal; };
  if (area <= kLargestAreaForFloats) {
    // A quarter of a unit is more than the error, and too little to reach a multiple of `area`.
    const auto half = static_cast<float>(0.5 + 0.25 / area);
    for (int x = 0; x < samples; ++x)
      row[x] = static_cast<std::uint8_t>(static_cast<int>(estimate(sum_at(x)) + half));
    return;
  }
  // The estimate finds the two nearest levels, and the exact remainder chooses between them.
  for (int x = 0; x < samples; ++x) {
    const int sum = sum_at(x);
    const auto lower = static_cast<int>(estimate(sum));
    row[x] = static_cast<std::uint8_t>(lower + (sum - lower * area > (area - 1) / 2 ? 1 : 0));
  }
}

/// Where a target pixel ends: after `whole` source pixels, and `part` of the next.
struct Edge {
  int whole;
  std::uint32_t part;
};

/// A pixel's sum is the difference between the running sums at its two edges, which takes no loop
/// of a varying length. They may wrap around.
template <int Channels>
void sum_across(const std::vector<std::uint32_t>& columns, const std::vector<Edge>& edges,
                std::uint32_t source_pixel, std::uint32_t* __restrict running,
                std::uint32_t* __restrict sums) {
  std::uint32_t total[Channels] = {};
  for (std::size_t x = 0; x < columns.size(); x += Channels) {
    for (int c = 0; c < Channels; ++c) {
      running[x + c] = total[c];
      total[c] += columns[x + c];
    }
  }
  std::uint32_t before[Channels] = {};
  for (const auto [whole, part] : edges) {
    for (int c = 0; c < Channels; ++c) {
      const int at = whole * Channels + c;
      const std::uint32_t up_to = running[at] * source_pixel + columns[at] * part;
      *sums++ = up_to - std::exchange(before[c], up_to);
    }
  }
}

void add_weighted(const std::uint8_t* row, int samples, std::uint16_t weight,
                  std::uint32_t* __restrict sums) {
  for (int x = 0; x < samples; ++x) sums[x] += std::uint32_t{weight} * row[x];
}

template <int Channels>
void resize_strip(const ConstPlane& source, const Plane& target, int begin, int end) {
  const AreaAxis across(source.width, target.width);
  const AreaAxis down(source.height, target.height);
  std::vector<Edge> edges(target.width);
  for (int x = 0; x < target.width; ++x) {
    const int whole = across.first_covered_by(x + 1);
    edges[x] = {whole, static_cast<std::uint32_t>((x + 1) * across.target_pixel -
                                                  whole * across.source_pixel)};
  }
  std::vector<std::uint32_t> columns(source.row_samples() + Channels);
  std::vector<std::uint32_t> running(columns.size());
  std::vector<std::uint32_t> sums(target.row_samples());
  for (int y = begin; y < end; ++y) {
    std::ranges::fill(columns, 0);
    down.cover(y, down.first_covered_by(y), [&](int row, std::uint32_t height) {
      add_weighted(source.row(row), source.row_samples(), height, columns.data());
    });
    sum_across<Channels>(columns, edges, across.source_pixel, running.data(), sums.data());
    store_means([at = sums.data()](int x) { return static_cast<int>(at[x]); }, target.row_samples(),
                across.target_pixel * down.target_pixel, target.row(y));
  }
}

/// Where the target is no smaller, each of its pixels covers two of the source at most.
std::vector<BilinearTap> enlarging_taps(const AreaAxis& axis, int size) {
  std::vector<BilinearTap> taps(size);
  for (int i = 0; i < size; ++i) {
    const int first = axis.first_covered_by(i);
    const int beyond = (i + 1) * axis.target_pixel - (first + 1) * axis.source_pixel;
    taps[i] = {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(larger(beyond, 0))};
  }
  return taps;
}

template <int Channels, typename Sum>
void enlarge(const ConstPlane& source, const Plane& target, AreaAxis across, AreaAxis down) {
  const std::vector<BilinearTap> columns = enlarging_taps(across, target.width);
  const std::vector<BilinearTap> rows = enlarging_taps(down, target.height);
  resize_by_two_taps<Channels, Sum>(
      source, target, {columns.data(), static_cast<std::uint16_t>(across.target_pixel)},
      {rows.data(), static_cast<std::uint16_t>(down.target_pixel)},
      [&](auto sum_at, std::uint8_t* row) {
        store_means(sum_at, target.row_samples(), across.target_pixel * down.target_pixel, row);
      });
}

template <int Channels>
void resize_plane(const ConstPlane& source, const Plane& target) {
  if (source.width == 2 * target.width && source.height == 2 * target.height) {
    return for_each_row(target.height, [&](int y) {
      halve_row<Channels>(source.row(2 * y), source.row(2 * y + 1), target.width, target.row(y));
    });
  }
  const AreaAxis across(source.width, target.width);
  const AreaAxis down(source.height, target.height);
  if (std::int64_t{across.target_pixel} * down.target_pixel > kLargestArea)
    return for_each_patch(target, AreaResize<Channels>(source, target, {}), PlainWriter{});
  if (source.width > 1 && source.width <= target.width && source.height <= target.height) {
    return across.target_pixel * 255 <= UINT16_MAX
               ? enlarge<Channels, std::uint16_t>(source, target, across, down)
               : enlarge<Channels, int>(source, target, across, down);
  }
  vectorised_rows(
      target.height,
      [&](int begin, int end) { resize_strip<Channels>(source, target, begin, end); },
      clamp(kStripRows * target.height / source.height, 1, kStripRows));
}

}  // namespace

void resize_area(const ConstPlane& source, const Plane& target) {
  with_channels(target.channels, [&](auto channels) { resize_plane<channels()>(source, target); });
}

}  // namespace edgepipe::kernels::cpu
