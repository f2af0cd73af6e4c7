#include "kernels/lookup.hpp"

#include "kernels/cpu/as_mat.hpp"

namespace edgepipe::kernels {

void lookup(const Stream& stream, const ConstPlane& source, const Plane& target,
            const LookupTable* table) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::lookup(stream, source, target, table);
  }
  cv::LUT(cpu::as_mat(source), cpu::as_mat({{kLevels, 1, 1}, table->values, kLevels}),
          cpu::as_mat(target));
}

}  // namespace edgepipe::kernels
