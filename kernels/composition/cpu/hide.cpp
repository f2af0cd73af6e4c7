#include "kernels/composition/cpu/hide.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/composition/paint_patches.hpp"
#include "kernels/cpu/parallel_rows.hpp"
#include "kernels/cpu/words.hpp"

namespace edgepipe::kernels::cpu {
namespace {

/// The first bit from `begin` on that is not `value`, or `count`.
int end_of_run(const std::uint8_t* bits, int begin, int count, bool value) {
  const int bytes = divide_up(count, 8);
  while (begin < count) {
    std::uint64_t word = 0;
    const int at = begin / 8;
    at + 8 <= bytes ? std::memcpy(&word, bits + at, 8) : std::memcpy(&word, bits + at, bytes - at);
    const std::uint64_t others = (value ? ~word : word) >> begin % 8;
    if (others != 0) return std::min(begin + std::countr_zero(others), count);
    begin = 8 * (at + 8);
  }
  return count;
}

template <int Channels>
void stretch_row(const std::uint8_t* cover, int cover_width, int width,
                 std::uint8_t* __restrict row) {
  for (int x = 0; x < width; ++x) {
    const auto column = static_cast<int>(Hide<Channels>::stretched(x, width, cover_width));
    store_word<Channels>(load_word<Channels>(cover, column), row, x);
  }
}

/// For the rows from `begin` to `end`, the bits at which runs end. A row's first run is shown.
std::vector<int> ends_of_runs(const ConstPlane& mask, int begin, int end, int count) {
  std::vector<int> ends;
  for (int y = begin; y < end; ++y) {
    bool is_hidden = false;
    for (int bit = 0; bit < count; is_hidden = !is_hidden)
      bit = ends.emplace_back(end_of_run(mask.row(y), bit, count, is_hidden));
  }
  return ends;
}

template <int Channels>
void hide_strip(const ConstPlane& source, const Plane& target, const Hiding& hiding, int begin,
                int end) {
  using Pixels = Hide<Channels>;
  const int blocks = divide_up(target.width, Pixels::kBlock);
  // Between copies, each read of the mask would wait for memory.
  const std::vector<int> ends =
      ends_of_runs(hiding.mask, begin / Pixels::kBlock, divide_up(end, Pixels::kBlock), blocks);
  auto first_run = ends.begin();
  std::vector<std::uint8_t> cover(target.row_samples());
  int cover_y = -1;
  for (int y = begin; y < end; ++y) {
    const auto wanted = static_cast<int>(Pixels::stretched(y, target.height, hiding.cover.height));
    if (std::exchange(cover_y, wanted) != wanted) {
      stretch_row<Channels>(hiding.cover.row(cover_y), hiding.cover.width, target.width,
                            cover.data());
    }
    auto run = first_run;
    bool is_hidden = false;
    for (int left = 0; left < target.row_samples(); is_hidden = !is_hidden) {
      const int right = std::min(*run++ * Pixels::kBlock, target.width) * Channels;
      const std::uint8_t* shown = is_hidden ? cover.data() : source.row(y);
      std::copy(shown + left, shown + right, target.row(y) + left);
      left = right;
    }
    if ((y + 1) % Pixels::kBlock == 0) first_run = run;
  }
}

}  // namespace

void hide(const ConstPlane& source, const Plane& target, const Hiding& hiding) {
  parallel_rows(target.height, [&](int begin, int end) {
    with_channels(target.channels, [&](auto channels) {
      hide_strip<channels()>(source, target, hiding, begin, end);
    });
  });
}

}  // namespace edgepipe::kernels::cpu
