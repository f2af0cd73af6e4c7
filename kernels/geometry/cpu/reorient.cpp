#include "kernels/geometry/cpu/reorient.hpp"

#include <algorithm>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/cpu/words.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels::cpu {
namespace {

template <int Channels>
void reverse_row(const std::uint8_t* source, int width, std::uint8_t* __restrict row) {
  for (int x = 0; x < width; ++x)
    store_word<Channels>(load_word<Channels>(source, width - 1 - x), row, x);
}

void move_row(const std::uint8_t* source, bool reverses, const Plane& target, int y) {
  if (reverses) {
    with_channels(target.channels, [&](auto channels) {
      reverse_row<decltype(channels)::value>(source, target.width, target.row(y));
    });
  } else {
    std::copy_n(source, target.row_samples(), target.row(y));
  }
}

}  // namespace

void reorient(const ConstPlane& source, const Plane& target, Orientation orientation) {
  const bool reverses_rows = orientation.transposes ? orientation.mirrors_y : orientation.mirrors_x;
  const bool is_upended = orientation.transposes ? orientation.mirrors_x : orientation.mirrors_y;
  vectorised_rows(target.height, [&](int begin, int end) {
    cv::Mat strip;
    for (int top = begin; top < end; top += kStripRows) {
      const cv::Range rows(top, std::min(top + kStripRows, end));
      if (orientation.transposes) {
        cv::transpose(as_mat(source).colRange(rows), strip);
      } else {
        strip = as_mat(source).rowRange(rows);
      }
      for (int y = top; y < rows.end; ++y)
        move_row(strip.ptr(y - top), reverses_rows, target, is_upended ? target.height - 1 - y : y);
    }
  });
}

}  // namespace edgepipe::kernels::cpu
