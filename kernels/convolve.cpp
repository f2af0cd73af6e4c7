#include "kernels/convolve.hpp"

#include <algorithm>
#include <span>

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/cpu/parallel_rows.hpp"
#include "kernels/pixel.hpp"

// OpenCV's filter2D is not used: whether it fuses multiply-adds, or takes a DFT, depends on the
// CPU.
namespace edgepipe::kernels {
namespace {

/// Fills `padded` with row `y` and a reflected border of `radius` pixels on each side.
void load_row(const ConstPlane& plane, int y, int radius, float* padded) {
  const std::uint8_t* row = plane.row(reflect(y, plane.height));
  const int channels = plane.channels;
  const auto copy_pixel = [&](int x) {
    std::copy_n(row + reflect(x, plane.width) * channels, channels,
                padded + (x + radius) * channels);
  };
  std::copy_n(row, plane.row_samples(), padded + radius * channels);
  for (int i = 0; i < radius; ++i) {
    copy_pixel(-1 - i);
    copy_pixel(plane.width + i);
  }
}

void add_weighted(std::span<float> sums, const float* samples, float tap) {
  if (tap == 0) return;
  for (float& sum : sums) sum += tap * *samples++;
}

void add_row(std::span<float> sums, const float* padded, const float* taps, int count, int step) {
  for (int i = 0; i < count; ++i) add_weighted(sums, padded + i * step, taps[i]);
}

void store_row(std::span<const float> sums, Rescale rescale, std::uint8_t* row) {
  const auto black = static_cast<std::uint8_t>(rescale.range.black);
  const auto white = static_cast<std::uint8_t>(rescale.range.white);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    row[i] = clamp(round_to_byte(rescale.unrounded(sums[i])), black, white);
  }
}

void convolve_strip(const ConstPlane& source, const Plane& target, const Convolution& convolution,
                    int begin, int end) {
  const int width = convolution.width;
  const int height = convolution.height;
  const int channels = source.channels;
  const auto samples = static_cast<std::size_t>(source.row_samples());
  const std::size_t padded_samples = samples + static_cast<std::size_t>(width - 1) * channels;

  // A ring of the last `height` input rows, already summed along the row if the kernel allows.
  thread_local std::vector<float> memory;
  memory.resize((height + 1) * padded_samples);
  const auto ring = [&](int index) { return memory.data() + index % height * padded_samples; };
  float* const spare = memory.data() + height * padded_samples;

  for (int read = 0; read < end - begin + height - 1; ++read) {
    const int y = begin + read - height / 2;
    if (convolution.separable()) {
      load_row(source, y, width / 2, spare);
      std::fill_n(ring(read), samples, 0.F);
      add_row({ring(read), samples}, spare, convolution.row_taps.data(), width, channels);
    } else {
      load_row(source, y, width / 2, ring(read));
    }
    const int top = read - (height - 1);
    if (top < 0) continue;

    const std::span sums(spare, samples);
    std::ranges::fill(sums, 0.F);
    for (int i = 0; i < height; ++i) {
      if (convolution.separable()) {
        add_weighted(sums, ring(top + i), convolution.column_taps[i]);
      } else {
        add_row(sums, ring(top + i), &convolution.taps[i * width], width, channels);
      }
    }
    store_row(sums, convolution.rescale, target.row(begin + top));
  }
}

}  // namespace

void convolve(const Stream& stream, const PlaneJobs& jobs,
              const PerPlane<Convolution>& convolutions) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::convolve(stream, jobs, convolutions);
  }
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::parallel_rows(source.height, [&](int begin, int end) {
      convolve_strip(source, target, convolutions.of(source.channels), begin, end);
    });
  });
}

}  // namespace edgepipe::kernels
