#include "kernels/edges/canny.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "kernels/edges/canny_marks.hpp"

namespace edgepipe::kernels {

PlaneShape canny_scratch(const PlaneShape& picture) { return EdgeMarks(picture).room(); }

void canny(const Stream& stream, const ConstPlane& source, const Plane& target, const Canny& edges,
           const Plane& scratch) {
  if (stream.launch([&] { cuda::canny(stream, source, target, edges, scratch); }, /*count=*/5))
    return;
  cv::Canny(cpu::as_mat(source), cpu::as_mat(target), edges.low, edges.high, edges.size, edges.l2);
}

}  // namespace edgepipe::kernels
