#include "kernels/cpu/parallel_rows.hpp"

#include <opencv2/core/utility.hpp>

#include "base/plane.hpp"

namespace edgepipe::kernels::cpu {

void parallel_rows(int rows, const std::function<void(int, int)>& strip) {
  constexpr int kStripRows = 64;
  cv::parallel_for_(
      cv::Range(0, rows), [&](const cv::Range& range) { strip(range.start, range.end); },
      divide_up(rows, kStripRows));
}

}  // namespace edgepipe::kernels::cpu
