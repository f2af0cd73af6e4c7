#include "kernels/resize.hpp"

#include <cmath>

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/for_each_patch.hpp"
#include "kernels/resize_area.hpp"

namespace edgepipe::kernels {
namespace {

void append_taps(int source_size, int target_size, std::vector<BilinearTap>& taps) {
  // The reciprocal of a quotient, as in OpenCV: the plain ratio rounds some weights differently.
  const double scale = 1 / (static_cast<double>(target_size) / source_size);
  for (int i = 0; i < target_size; ++i) {
    const double position = clamp(scale * (i + 0.5) - 0.5, 0.0, source_size - 1.0);
    const double index = std::floor(position);
    taps.push_back({static_cast<std::uint16_t>(index),
                    static_cast<std::uint16_t>(std::lrint(256 * (position - index)))});
  }
}

}  // namespace

std::vector<BilinearTap> bilinear_taps(const PlaneShape& source, const PlaneShape& target) {
  std::vector<BilinearTap> taps;
  append_taps(source.width, target.width, taps);
  append_taps(source.height, target.height, taps);
  return taps;
}

void resize_bilinear(const Stream& stream, const PlaneJobs& jobs,
                     [[maybe_unused]] const PerPlane<const BilinearTap*>& taps) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::resize_bilinear(stream, jobs, taps);
  }
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cv::resize(cpu::as_mat(source), cpu::as_mat(target), {target.width, target.height}, 0, 0,
               cv::INTER_LINEAR_EXACT);
  });
}

void resize_area(const Stream& stream, const PlaneJobs& jobs) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::resize_area(stream, jobs);
  }
  cpu::patch_planes<AreaResize>(jobs, PerPlane<NoSettings>{});
}

}  // namespace edgepipe::kernels
