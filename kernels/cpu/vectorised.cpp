#include "kernels/cpu/vectorised.hpp"

#include <opencv2/core/utility.hpp>

namespace edgepipe::kernels::cpu {

bool has_avx2() { return cv::checkHardwareSupport(CV_CPU_AVX2); }

}  // namespace edgepipe::kernels::cpu
