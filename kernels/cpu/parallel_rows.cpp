#include "kernels/cpu/parallel_rows.hpp"

#include <opencv2/core/utility.hpp>

namespace edgepipe::kernels::cpu {

void parallel_rows(int rows, const std::function<void(int, int)>& strip, int strip_rows) {
  cv::parallel_for_(
      cv::Range(0, rows), [&](const cv::Range& range) { strip(range.start, range.end); },
      divide_up(rows, strip_rows));
}

}  // namespace edgepipe::kernels::cpu
