#include "kernels/filters/cpu/bilateral.hpp"

#include "kernels/cpu/rounding.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/filters/cpu/borders.hpp"

namespace edgepipe::kernels::cpu {
namespace {

/// The weighted sums of a piece of a row, which is short enough to stay in L1.
template <int Channels>
class Sums {
 public:
  static constexpr int kMostPixels = 512;

  explicit Sums(int pixels) : pixels_(pixels) {}

  /// The lookup has a loop to itself, so that the other two vectorise.
  void add_tap(const std::uint8_t* centres, const std::uint8_t* samples, float nearness,
               const Likeness& likeness) {
    std::uint16_t differences[kMostPixels];
    for (int x = 0; x < pixels_; ++x) {
      differences[x] = 0;
      for (int i = 0; i < smaller(Channels, 3); ++i) {
        const std::uint8_t a = samples[x * Channels + i];
        const std::uint8_t b = centres[x * Channels + i];
        differences[x] += static_cast<std::uint8_t>(larger(a, b) - smaller(a, b));
      }
    }
    float alike[kMostPixels];
#pragma GCC unroll 8
    for (int x = 0; x < pixels_; ++x) alike[x] = likeness.weights[differences[x]];
    for (int x = 0; x < pixels_; ++x) {
      const float weight = alike[x] * nearness;
      weights_[x] += weight;
      for (int c = 0; c < Channels; ++c)
        sums_[c][x] += weight * static_cast<float>(samples[x * Channels + c]);
    }
  }

  void store(std::uint8_t* __restrict row) const {
    for (int x = 0; x < pixels_; ++x) {
      for (int c = 0; c < Channels; ++c)
        row[x * Channels + c] = round_within(sums_[c][x] / weights_[x]);
    }
  }

 private:
  int pixels_;
  alignas(32) float weights_[kMostPixels] = {};
  float sums_[Channels][kMostPixels] = {};
};

template <int Channels>
void filter_strip(const ConstPlane& source, const Plane& target, const Nearness& nearness,
                  const Likeness& likeness, int begin, int end) {
  const int size = nearness.size;
  const std::size_t stride = source.row_samples() + (size - 1) * Channels;
  thread_local std::vector<std::uint8_t> memory;
  memory.resize(size * stride);
  const auto ring = [&](int index) { return memory.data() + index % size * stride; };

  for (int read = 0; read < end - begin + size - 1; ++read) {
    load_padded(source, begin + read - size / 2, size / 2, ring(read));
    const int top = read - (size - 1);
    if (top < 0) continue;
    for (int x = 0; x < source.width; x += Sums<Channels>::kMostPixels) {
      Sums<Channels> sums(smaller(source.width - x, Sums<Channels>::kMostPixels));
      for (int tap = 0; tap < size * size; ++tap) {
        if (nearness.weights[tap] == 0) continue;
        sums.add_tap(source.row(begin + top) + x * Channels,
                     ring(top + tap / size) + (x + tap % size) * Channels, nearness.weights[tap],
                     likeness);
      }
      sums.store(target.row(begin + top) + x * Channels);
    }
  }
}

}  // namespace

void bilateral(const ConstPlane& source, const Plane& target, const Nearness& nearness,
               const Likeness& likeness) {
  with_channels(source.channels, [&](auto channels) {
    vectorised_rows(source.height, [&](int begin, int end) {
      filter_strip<decltype(channels)::value>(source, target, nearness, likeness, begin, end);
    });
  });
}

}  // namespace edgepipe::kernels::cpu
