#pragma once

#include "kernels/cpu/parallel_rows.hpp"

namespace edgepipe::kernels::cpu {

/// By OpenCV's word, so that `OPENCV_CPU_DISABLE=AVX2` and `cv::setUseOptimized` reach us too.
bool has_avx2();

#ifdef __x86_64__
/// Only what is inlined here is compiled for AVX2, which brings no fused multiply-add with it.
template <typename Strip>
[[gnu::target("avx2"), gnu::flatten]] void call_with_avx2(const Strip& strip, int begin, int end) {
  strip(begin, end);
}
#endif

/// As `parallel_rows`, but on x86-64 `strip` is compiled a second time, for wider vectors.
///
/// A store of a byte might change anything that a loop reaches by reference, and that stops it
/// from being vectorised. So such loops take what they need by value.
template <typename Strip>
void vectorised_rows(int rows, const Strip& strip, int strip_rows = kStripRows) {
  const auto widest = [&](int begin, int end) {
#ifdef __x86_64__
    if (has_avx2()) return call_with_avx2(strip, begin, end);
#endif
    strip(begin, end);
  };
  parallel_rows(rows, widest, strip_rows);
}

/// Calls `row(y)` for each.
template <typename Row>
void for_each_row(int rows, const Row& row, int strip_rows = kStripRows) {
  vectorised_rows(
      rows,
      [&](int begin, int end) {
        for (int y = begin; y < end; ++y) row(y);
      },
      strip_rows);
}

}  // namespace edgepipe::kernels::cpu
