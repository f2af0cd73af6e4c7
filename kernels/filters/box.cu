#include "kernels/filters/box.hpp"
#include "kernels/filters/cuda/separable.cuh"

namespace edgepipe::kernels::cuda {
namespace {

template <int Size>
class BoxFilter : public SeparableTaps<Size, std::uint8_t> {
 public:
  explicit BoxFilter(const std::vector<int>& ones)
      : SeparableTaps<Size, std::uint8_t>(ones, ones, 0),
        scale_(1 / static_cast<float>(ones.size() * ones.size())) {}

  /// The area is odd, so no mean comes near enough to a half for floats to round it wrongly.
  __device__ __forceinline__ std::uint32_t finish(const int* sums) const {
    const auto mean = [&](int i) { return static_cast<float>(sums[i]) * scale_; };
    return round_to_bytes(mean(0), mean(1), mean(2), mean(3));
  }

 private:
  float scale_;
};

}  // namespace

void box(const Stream& stream, const PlaneJobs& jobs, int size) {
  run_filter<Separable, BoxFilter, 7, 17, kMaxBoxSize>(stream, jobs, size,
                                                       std::vector<int>(size, 1));
}

}  // namespace edgepipe::kernels::cuda
