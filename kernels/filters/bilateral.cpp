#include "kernels/filters/bilateral.hpp"

#include <cmath>

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/filters/cpu/bilateral.hpp"

namespace edgepipe::kernels {
namespace {

/// What is too faint to matter is zero, since a CPU is slow on the smallest floats.
float gaussian_weight(int squared_distance, double sigma) {
  const double weight = std::exp(-0.5 * squared_distance / (sigma * sigma));
  return weight < 1e-9 ? 0 : static_cast<float>(weight);
}

}  // namespace

Nearness::Nearness(int size, double sigma) : size(size) {
  const int radius = size / 2;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      const int squared = x * x + y * y;
      weights.push_back(squared <= radius * radius ? gaussian_weight(squared, sigma) : 0);
    }
  }
}

Likeness::Likeness(double sigma) {
  for (int difference = 0; float& weight : weights) {
    weight = gaussian_weight(difference * difference, sigma);
    ++difference;
  }
}

void bilateral(const Stream& stream, const PlaneJobs& jobs, const Nearness& nearness,
               const Likeness* likeness) {
  if (stream.launch([&] { cuda::bilateral(stream, jobs, nearness, likeness); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::bilateral(source, target, nearness, *likeness);
  });
}

}  // namespace edgepipe::kernels
