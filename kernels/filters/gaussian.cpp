#include "kernels/filters/gaussian.hpp"

#include <cmath>

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/for_each_job.hpp"

namespace edgepipe::kernels {

Gaussian::Gaussian(int size, double sigma) : sigma(sigma), taps(size) {
  // OpenCV samples the curve in software floating point, so it is the same on every platform.
  const cv::Mat_<double> weights = cv::getGaussianKernel(size, sigma, CV_64F);
  int centre = 256;
  double carried_error = 0;
  for (int i = 0; i < size / 2; ++i) {
    const double exact = 256 * weights(i) + carried_error;
    const int tap = static_cast<int>(std::lrint(exact));
    carried_error = exact - tap;
    taps[i] = taps[size - 1 - i] = tap;
    centre -= 2 * tap;
  }
  taps[size / 2] = centre;
}

void gaussian(const Stream& stream, const PlaneJobs& jobs, const Gaussian& blur) {
  if (stream.launch([&] { cuda::gaussian(stream, jobs, blur); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cv::GaussianBlur(cpu::as_mat(source), cpu::as_mat(target), {blur.size(), blur.size()},
                     blur.sigma, blur.sigma, cv::BORDER_REFLECT_101 | cv::BORDER_ISOLATED);
  });
}

}  // namespace edgepipe::kernels
