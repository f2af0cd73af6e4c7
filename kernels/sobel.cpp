#include "kernels/sobel.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/for_each_job.hpp"
#include "kernels/cpu/parallel_rows.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels {
namespace {

void derive(const cv::Mat& strip, bool wanted, cv::Point order, int size, cv::Mat& derivative) {
  derivative.create(strip.size(), CV_16S);
  if (wanted) {
    // OpenCV takes the rows around a strip from the picture that it is cut from.
    cv::Sobel(strip, derivative, CV_16S, order.x, order.y, size);
  } else {
    derivative.setTo(0);
  }
}

void combine(const std::int16_t* gx, const std::int16_t* gy, int width, Sobel edges,
             std::uint8_t* row) {
  for (int x = 0; x < width; ++x) row[x] = round_to_byte(edges.unrounded(gx[x], gy[x]));
}

}  // namespace

void sobel(const Stream& stream, const PlaneJobs& jobs, const Sobel& edges) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::sobel(stream, jobs, edges);
  }
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::parallel_rows(source.height, [&](int begin, int end) {
      thread_local cv::Mat gx;
      thread_local cv::Mat gy;
      const cv::Mat strip = cpu::as_mat(source).rowRange(begin, end);
      derive(strip, edges.along_x, {1, 0}, edges.size, gx);
      derive(strip, edges.along_y, {0, 1}, edges.size, gy);
      for (int y = 0; y < strip.rows; ++y) {
        combine(gx.ptr<std::int16_t>(y), gy.ptr<std::int16_t>(y), strip.cols, edges,
                target.row(begin + y));
      }
    });
  });
}

}  // namespace edgepipe::kernels
