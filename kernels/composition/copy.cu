#include "kernels/composition/copy.hpp"
#include "kernels/cuda/check.hpp"

namespace edgepipe::kernels::cuda {

void copy(const Stream& stream, const ConstPlane& source, const Plane& target) {
  const int row_bytes = source.row_samples();
  const bool gapless = source.stride == row_bytes && target.stride == row_bytes;
  check(gapless ? cudaMemcpyAsync(target.data, source.data, source.samples(), cudaMemcpyDefault,
                                  stream.cuda)
                : cudaMemcpy2DAsync(target.data, target.stride, source.data, source.stride,
                                    row_bytes, source.height, cudaMemcpyDefault, stream.cuda),
        "copy a plane");
}

}  // namespace edgepipe::kernels::cuda
