#include "kernels/filters/cpu/morphology.hpp"

#include <algorithm>
#include <array>

#include "kernels/cpu/vectorised.hpp"
#include "kernels/filters/cpu/in_groups.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels::cpu {
namespace {

using Rows = std::vector<const std::uint8_t*>;

constexpr std::uint8_t neutral(Extreme wanted) { return wanted == Extreme::lowest ? 255 : 0; }

template <Extreme Wanted, bool IsFirst, std::size_t Count>
void take_in(std::span<const std::uint8_t* const, Count> rows, int samples,
             std::uint8_t* __restrict result) {
  std::array<const std::uint8_t*, Count> local{};
  std::ranges::copy(rows, local.begin());
  for (int x = 0; x < samples; ++x) {
    std::uint8_t best = IsFirst ? neutral(Wanted) : result[x];
    for (const std::uint8_t* row : local)
      best = Wanted == Extreme::lowest ? smaller(best, row[x]) : larger(best, row[x]);
    result[x] = best;
  }
}

template <Extreme Wanted>
void extreme_of(const Rows& rows, int samples, std::uint8_t* result) {
  in_groups<7>(std::span(rows), [&](auto group) {
    group.data() == rows.data() ? take_in<Wanted, true>(group, samples, result)
                                : take_in<Wanted, false>(group, samples, result);
  });
}

void append_rows_at(int distance, const ConstPlane& source, int y, Rows& rows) {
  if (y - distance >= 0) rows.push_back(source.row(y - distance));
  if (distance > 0 && y + distance < source.height) rows.push_back(source.row(y + distance));
}

/// Begins with the rows that reach furthest, and spreads their extreme sideways until the next
/// rows join. So the work grows with the element's side, and not with its area.
template <Extreme Wanted>
void extreme_strip(const ConstPlane& source, const Plane& target, const Element& element, int begin,
                   int end) {
  const int radius = element.size() / 2;
  const int samples = source.row_samples();
  const int border = radius * source.channels;
  thread_local std::vector<std::uint8_t> memory;
  thread_local Rows rows;
  memory.assign(2 * samples + 3 * border, neutral(Wanted));
  std::uint8_t* so_far = memory.data() + border;
  std::uint8_t* next = so_far + samples + border;

  for (int y = begin; y < end; ++y) {
    int distance = 0;
    for (int reach = element.reaches[radius];;) {
      for (; distance <= radius && element.reaches[radius + distance] == reach; ++distance)
        append_rows_at(distance, source, y, rows);
      extreme_of<Wanted>(rows, samples, reach == 0 ? target.row(y) : next);
      rows.clear();
      if (reach == 0) break;
      std::swap(so_far, next);
      const int spread = reach - (distance <= radius ? element.reaches[radius + distance] : 0);
      for (int i = -spread; i <= spread; ++i) rows.push_back(so_far + i * source.channels);
      reach -= spread;
    }
  }
}

}  // namespace

void extreme(const ConstPlane& source, const Plane& target, const Element& element,
             Extreme wanted) {
  vectorised_rows(source.height, [&](int begin, int end) {
    wanted == Extreme::lowest
        ? extreme_strip<Extreme::lowest>(source, target, element, begin, end)
        : extreme_strip<Extreme::highest>(source, target, element, begin, end);
  });
}

}  // namespace edgepipe::kernels::cpu
