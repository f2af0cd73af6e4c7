#include "kernels/bilateral.hpp"

#include <cmath>

#include <opencv2/core.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/for_each_job.hpp"
#include "kernels/cpu/parallel_rows.hpp"
#include "kernels/pixel.hpp"

// OpenCV's own is not used: whether it fuses its multiply-adds depends on the CPU.
namespace edgepipe::kernels {
namespace {

/// What is too faint to matter is zero, since a CPU is slow on the smallest floats.
float gaussian_weight(int squared_distance, double sigma) {
  const double weight = std::exp(-0.5 * squared_distance / (sigma * sigma));
  return weight < 1e-9 ? 0 : static_cast<float>(weight);
}

template <int Channels>
void add_tap(const std::uint8_t* centres, const std::uint8_t* samples, float nearness,
             const Likeness& likeness, std::vector<float>& weights, std::vector<float>& sums) {
  for (std::size_t x = 0; x < weights.size(); ++x, centres += Channels, samples += Channels) {
    int difference = 0;
    for (int c = 0; c < smaller(Channels, 3); ++c) difference += absolute(samples[c] - centres[c]);
    const float weight = likeness.weights[difference] * nearness;
    weights[x] += weight;
    for (int c = 0; c < Channels; ++c)
      sums[x * Channels + c] += weight * static_cast<float>(samples[c]);
  }
}

template <int Channels>
void filter_rows(const ConstPlane& source, const Plane& target, const Nearness& nearness,
                 const Likeness& likeness, int begin, int end) {
  const int size = nearness.size;
  thread_local cv::Mat padded;
  thread_local std::vector<float> weights;
  thread_local std::vector<float> sums;
  // OpenCV takes the rows around a strip from the picture that it is cut from.
  cv::copyMakeBorder(cpu::as_mat(source).rowRange(begin, end), padded, size / 2, size / 2, size / 2,
                     size / 2, cv::BORDER_REFLECT_101);
  for (int y = begin; y < end; ++y) {
    weights.assign(source.width, 0);
    sums.assign(source.row_samples(), 0);
    for (int tap = 0; tap < size * size; ++tap) {
      if (nearness.weights[tap] == 0) continue;
      add_tap<Channels>(source.row(y), padded.ptr(y - begin + tap / size, tap % size),
                        nearness.weights[tap], likeness, weights, sums);
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
      target.row(y)[i] = round_to_byte(sums[i] / weights[i / Channels]);
    }
  }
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
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::bilateral(stream, jobs, nearness, likeness);
  }
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::parallel_rows(source.height, [&](int begin, int end) {
      with_channels(source.channels, [&](auto channels) {
        filter_rows<channels()>(source, target, nearness, *likeness, begin, end);
      });
    });
  });
}

}  // namespace edgepipe::kernels
