#include "kernels/composition/marks.hpp"

#include <algorithm>

#include "kernels/composition/marks_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {
namespace {

template <typename Item>
Batch<Item> take_batch(std::span<const Item>& items) {
  Batch<Item> batch{{}, static_cast<int>(std::min<std::size_t>(items.size(), Batch<Item>::kMost))};
  std::copy_n(items.begin(), batch.count, batch.items);
  items = items.subspan(batch.count);
  return batch;
}

void paint_on_cpu(const Painting& painting, const Mark& mark) {
  const Rectangle reach = reach_of(mark);
  const int right = std::min(reach.x + reach.width, painting.first.width);
  const int bottom = std::min(reach.y + reach.height, painting.first.height);
  for (int y = std::max(reach.y, 0) / 2 * 2; y < bottom; y += 2) {
    for (int x = std::max(reach.x, 0) / 2 * 2; x < right; x += 2) paint_block(painting, mark, x, y);
  }
}

}  // namespace

void paint_marks(const Stream& stream, const Painting& painting, std::span<const Mark> marks) {
  while (!marks.empty()) {
    const Batch<Mark> batch = take_batch(marks);
    if (stream.launch([&] { cuda::paint_marks(stream, painting, batch); })) continue;
    for (const Mark& mark : std::span(batch.items, batch.count)) paint_on_cpu(painting, mark);
  }
}

void mask_areas(const Stream& stream, const Plane& mask, std::span<const Corners> areas) {
  for (bool adds = false; !adds || !areas.empty(); adds = true)
    for_each_patch(stream, mask, AreaBits{mask, adds, take_batch(areas)});
}

}  // namespace edgepipe::kernels
