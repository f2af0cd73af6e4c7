#include "kernels/geometry/resize.hpp"

#include <cmath>

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/geometry/cpu/area_means.hpp"
#include "kernels/geometry/cpu/bilinear.hpp"
#include "kernels/pixel.hpp"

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
                     const PerPlane<const BilinearTap*>& taps) {
  if (stream.launch([&] { cuda::resize_bilinear(stream, jobs, taps); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::resize_bilinear(source, target, taps.of(target.channels));
  });
}

void resize_area(const Stream& stream, const PlaneJobs& jobs) {
  if (stream.launch([&] { cuda::resize_area(stream, jobs); })) return;
  cpu::for_each_job(jobs, cpu::resize_area);
}

}  // namespace edgepipe::kernels
