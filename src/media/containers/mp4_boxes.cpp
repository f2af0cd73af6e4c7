#include "media/containers/mp4_boxes.hpp"

#include <algorithm>

namespace edgepipe::mp4 {

std::vector<Box> children(const ByteFile& file, const Box& parent) {
  constexpr std::size_t kMostBoxes = 1'000'000;  // Days of fragments.
  const std::uint64_t limit = std::min(parent.end, file.size());
  std::vector<Box> boxes;
  for (std::uint64_t start = parent.body; start + 8 <= limit && boxes.size() < kMostBoxes;) {
    std::uint64_t size = file.number(start, 4);
    const std::uint64_t header = size == 1 ? 16 : 8;
    if (size == 1) size = file.number(start + 8, 8);
    if (size == 0) size = limit - start;
    if (size < header || size > INT64_MAX) break;
    boxes.push_back({file.text(start + 4, 4), start + header, start + size});
    start += size;
  }
  return boxes;
}

Box find(const ByteFile& file, Box box, std::initializer_list<const char*> path) {
  for (const char* type : path) {
    const std::vector<Box> inside = children(file, box);
    const auto found = std::ranges::find(inside, type, &Box::type);
    box = found != inside.end() ? *found : Box{};
  }
  return box;
}

}  // namespace edgepipe::mp4
