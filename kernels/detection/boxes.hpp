#pragma once

#include "kernels/detection/numbers.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// Some columns of a model's output, which has a row for each possible object.
struct Columns {
  int output = -1;  ///< Which of them; none if it is negative.
  NumberType element = NumberType::float32;
  int first = 0;
  int row_step = 0;
  int column_step = 1;
  const void* data = nullptr;

  EDGEPIPE_HOST_DEVICE bool exist() const { return output >= 0; }

  EDGEPIPE_HOST_DEVICE float at(int row, int column = 0) const {
    return number_at(data, element, first + row * row_step + column * column_step);
  }
};

/// Rows that are read alike.
struct Head {
  int rows = 0;
  Columns boxes;
  Columns scores;           ///< One for each class, unless there are `labels`.
  Columns objectness = {};  ///< A factor of each score.
  Columns labels = {};
  int stride = 0;  ///< If the rows are the cells of a grid: their size, and how many are across.
  int cells_across = 0;
};

enum class BoxCoding {
  corners,
  center,  ///< And size.
  cell,    ///< The centre in cells from the row's own, and the logarithm of the size in cells.
};

enum class ScoreCoding {
  plain,
  squared,
  sigmoid,
  softmax,  ///< With one more column, for no object.
};

struct Decoding {
  static constexpr int kMostHeads = 4;

  Head heads[kMostHeads] = {};
  int classes = 1;  ///< The columns of `scores`.
  BoxCoding box_coding = BoxCoding::center;
  ScoreCoding score_coding = ScoreCoding::plain;
  float x_scale = 1;  ///< From a box's numbers to the input's pixels.
  float y_scale = 1;

  EDGEPIPE_HOST_DEVICE int rows() const {
    return heads[0].rows + heads[1].rows + heads[2].rows + heads[3].rows;
  }
};

struct Selection {
  float confidence;
  float overlap;        ///< A box goes if a better one of its class overlaps it by more,
  float other_overlap;  ///< or one of another class by more than this.

  /// A byte for each class, which is not zero if it is wanted. All are if there are none.
  const std::uint8_t* wanted = nullptr;
  int wanted_size = 0;
};

/// In the pixels of the model's input.
struct ScoredBox {
  float left, top, right, bottom;
  float score;
  int label;
};

struct FoundBoxes {
  static constexpr int kMost = 1000;
  static constexpr int kInvalid = -1;  ///< An output is not finite, or a score is not from 0 to 1.

  int count;
  ScoredBox boxes[kMost];  ///< The best first.
};

/// The working memory of `find_boxes` for each row.
inline constexpr std::size_t kBoxScratchBytes = sizeof(ScoredBox) + sizeof(int);

/// Decodes each row's best class, and keeps the best of the boxes that overlap.
void find_boxes(const Stream& stream, const Decoding& decoding, const Selection& selection,
                void* scratch, FoundBoxes* found);

namespace cuda {
decltype(kernels::find_boxes) find_boxes;
}  // namespace cuda

}  // namespace edgepipe::kernels
