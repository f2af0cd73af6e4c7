#include "kernels/detection/boxes.hpp"

#include <algorithm>
#include <span>

#include "kernels/detection/boxes_math.hpp"

namespace edgepipe::kernels {

void find_boxes(const Stream& stream, const Decoding& decoding, const Selection& selection,
                void* scratch, FoundBoxes* found) {
  if (stream.launch([&] { cuda::find_boxes(stream, decoding, selection, scratch, found); }, 2))
    return;
  auto* const begin = static_cast<ScoredBox*>(scratch);
  ScoredBox* end = begin;
  found->count = FoundBoxes::kInvalid;
  for (int row = 0; row < decoding.rows(); ++row) {
    const ScoredBox box = decode_row(decoding, selection, row);
    if (box.score == kInvalidBox) return;
    if (box.score != kNoBox) *end++ = box;
  }
  std::stable_sort(begin, end,
                   [](const ScoredBox& a, const ScoredBox& b) { return a.score > b.score; });
  found->count = 0;
  for (const ScoredBox* box = begin; box != end && found->count < FoundBoxes::kMost; ++box) {
    const auto hides_it = [&](const ScoredBox& kept) { return suppresses(kept, *box, selection); };
    if (std::ranges::none_of(std::span(found->boxes, found->count), hides_it))
      found->boxes[found->count++] = *box;
  }
}

}  // namespace edgepipe::kernels
