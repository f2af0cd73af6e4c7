#pragma once

#include "kernels/detection/boxes.hpp"

namespace edgepipe::kernels {

/// The scores of rows that give no box.
inline constexpr float kNoBox = -1;
inline constexpr float kInvalidBox = -2;

EDGEPIPE_HOST_DEVICE bool is_finite(float value) { return absolute(value) <= 0x1.fffffep127F; }

/// In double, since a GPU's and a CPU's differ in the last bit of a float.
EDGEPIPE_HOST_DEVICE float exponential(float value) {
  return static_cast<float>(exp(static_cast<double>(smaller(value, 30.F))));
}

/// Sets the score and the label.
EDGEPIPE_HOST_DEVICE void read_class(const Decoding& decoding, const Head& head, int row,
                                     ScoredBox& box) {
  bool is_valid = true;
  float best = head.scores.at(row);
  for (int label = 0; label < decoding.classes; ++label) {
    const float value = head.scores.at(row, label);
    is_valid = is_valid && is_finite(value);
    if (value > best) box.label = label;
    best = larger(best, value);
  }
  if (decoding.score_coding == ScoreCoding::sigmoid) best = 1 / (1 + exponential(-best));
  if (decoding.score_coding == ScoreCoding::softmax) {
    float sum = 0;
    for (int label = 0; label <= decoding.classes; ++label)
      sum += exponential(head.scores.at(row, label) - best);
    is_valid = is_valid && is_finite(head.scores.at(row, decoding.classes));
    best = 1 / sum;
  }
  if (head.labels.exist()) {
    const float label = head.labels.at(row);
    best = larger(0.F, best);  // A list may be padded with -1.
    is_valid = is_valid && absolute(label) < 0x1p24F;
    box.label = is_valid ? static_cast<int>(label) : 0;
  }
  box.score = is_valid && best >= -0.01F && best <= 1.01F ? as_share(best) : kInvalidBox;
}

/// Returns whether its numbers are finite.
EDGEPIPE_HOST_DEVICE bool read_place(const Decoding& decoding, const Head& head, int row,
                                     ScoredBox& box) {
  float x = head.boxes.at(row, 0) * decoding.x_scale;
  float y = head.boxes.at(row, 1) * decoding.y_scale;
  float width = head.boxes.at(row, 2) * decoding.x_scale;
  float height = head.boxes.at(row, 3) * decoding.y_scale;
  if (!is_finite(x + y + width + height)) return false;
  if (decoding.box_coding == BoxCoding::corners) {
    box = {x, y, larger(x, width), larger(y, height), box.score, box.label};
    return true;
  }
  if (decoding.box_coding == BoxCoding::cell) {
    const auto stride = static_cast<float>(head.stride);
    const int cell_row = row / head.cells_across;
    x = (x + static_cast<float>(row % head.cells_across)) * stride;
    y = (y + static_cast<float>(cell_row)) * stride;
    width = exponential(width) * stride;
    height = exponential(height) * stride;
  }
  width = larger(width, 0.F) / 2;
  height = larger(height, 0.F) / 2;
  box = {x - width, y - height, x + width, y + height, box.score, box.label};
  return true;
}

/// `row` counts through all the heads.
EDGEPIPE_HOST_DEVICE ScoredBox decode_row(const Decoding& decoding, const Selection& selection,
                                          int row) {
  const Head* head = decoding.heads;
  for (; row >= head->rows; ++head) row -= head->rows;
  const auto none = [](float cause) { return ScoredBox{0, 0, 0, 0, cause, 0}; };
  const bool is_squared = decoding.score_coding == ScoreCoding::squared;
  const float least = selection.confidence * (is_squared ? selection.confidence : 1);

  const float objectness = head->objectness.exist() ? head->objectness.at(row) : 1;
  if (!is_finite(objectness) || objectness < -0.01F || objectness > 1.01F) return none(kInvalidBox);
  if (objectness < least) return none(kNoBox);
  ScoredBox box{};
  read_class(decoding, *head, row, box);
  if (box.score == kInvalidBox) return box;
  box.score *= as_share(objectness);
  if (box.score < least || box.label < 0) return none(kNoBox);
  if (is_squared) box.score = sqrtf(box.score);
  if (selection.wanted_size > 0 &&
      (box.label >= selection.wanted_size || selection.wanted[box.label] == 0))
    return none(kNoBox);
  return read_place(decoding, *head, row, box) ? box : none(kInvalidBox);
}

EDGEPIPE_HOST_DEVICE bool suppresses(const ScoredBox& better, const ScoredBox& box,
                                     const Selection& selection) {
  const float most = better.label == box.label ? selection.overlap : selection.other_overlap;
  const float width = smaller(better.right, box.right) - larger(better.left, box.left);
  const float height = smaller(better.bottom, box.bottom) - larger(better.top, box.top);
  if (most >= 1 || width <= 0 || height <= 0) return false;
  const float both = (better.right - better.left) * (better.bottom - better.top) +
                     (box.right - box.left) * (box.bottom - box.top);
  return width * height > most * (both - width * height);
}

}  // namespace edgepipe::kernels
