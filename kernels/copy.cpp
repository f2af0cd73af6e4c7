#include "kernels/copy.hpp"

#include <algorithm>

namespace edgepipe::kernels {

void copy(const Stream& stream, const ConstPlane& source, const Plane& target) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::copy(stream, source, target);
  }
  for (int y = 0; y < source.height; ++y) {
    std::copy_n(source.row(y), source.row_samples(), target.row(y));
  }
}

}  // namespace edgepipe::kernels
