#include "kernels/composition/cpu/hide.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/composition/paint_patches.hpp"
#include "kernels/cpu/parallel_rows.hpp"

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
void hide_strip(const ConstPlane& source, const Plane& target, const Hiding& hiding, int begin,
                int end) {
  using Pixels = Hide<Channels>;
  const int blocks = divide_up(target.width, Pixels::kBlock);
  const auto sample_of = [&](int block) {
    return std::min(block * Pixels::kBlock, target.width) * Channels;
  };
  std::vector<std::uint8_t> cover(target.row_samples());
  int cover_y = -1;
  for (int y = begin; y < end; ++y) {
    const auto wanted = static_cast<int>(Pixels::stretched(y, target.height, hiding.cover.height));
    if (std::exchange(cover_y, wanted) != wanted) {
      for (int x = 0; x < target.width; ++x) {
        const unsigned column = Pixels::stretched(x, target.width, hiding.cover.width);
        std::memcpy(&cover[x * Channels], hiding.cover.row(cover_y) + column * Channels, Channels);
      }
    }
    bool is_hidden = false;
    for (int block = 0; block < blocks; is_hidden = !is_hidden) {
      const int left = sample_of(block);
      block = end_of_run(hiding.mask.row(y / Pixels::kBlock), block, blocks, is_hidden);
      const std::uint8_t* shown = is_hidden ? cover.data() : source.row(y);
      std::copy(shown + left, shown + sample_of(block), target.row(y) + left);
    }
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
