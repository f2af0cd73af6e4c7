#include "kernels/temporal/deinterlace.hpp"

#include "kernels/composition/copy.hpp"
#include "kernels/for_each_patch.hpp"
#include "kernels/temporal/deinterlace_patches.hpp"

namespace edgepipe::kernels {

void deinterlace(const Stream& stream, const ConstPlane& source, const Plane& target,
                 FieldOrder order, const Plane& previous) {
  if (order == FieldOrder::progressive || source.height == 1) {
    copy(stream, source, target);
  } else {
    const Plane bytes = target.as_one_channel();
    for_each_patch(stream, bytes,
                   FillField{source.as_one_channel(), previous.as_one_channel(), bytes,
                             order == FieldOrder::top_first ? 0 : 1});
  }
  copy(stream, source, previous);
}

}  // namespace edgepipe::kernels
