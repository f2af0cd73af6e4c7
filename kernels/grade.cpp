#include "kernels/grade.hpp"

#include "kernels/for_each_patch.hpp"
#include "kernels/grade_patches.hpp"

namespace edgepipe::kernels {
namespace {

template <typename Change>
void grade_by(const Stream& stream, std::span<const ConstPlane> source,
              std::span<const Plane> target, YuvEncoding encoding, const Change& change) {
  if (target.size() == 1)
    return for_each_patch(stream, target[0], GradeRgba<Change>{source[0], target[0], change});
  for_each_patch(stream, target[0],
                 GradeNv12<Change>{{},
                                   {source[0], source[1]},
                                   {target[0], target[1]},
                                   ColorTransform::yuv_to_rgb(encoding),
                                   ColorTransform::rgb_to_yuv(encoding),
                                   luma_range(encoding.range).black,
                                   change});
}

}  // namespace

void grade(const Stream& stream, std::span<const ConstPlane> source, std::span<const Plane> target,
           YuvEncoding encoding, const Curves* curves) {
  grade_by(stream, source, target, encoding, curves);
}

void grade(const Stream& stream, std::span<const ConstPlane> source, std::span<const Plane> target,
           YuvEncoding encoding, const Cube& cube) {
  grade_by(stream, source, target, encoding, cube);
}

void gray_world_curves(const Stream& stream, const ConstPlane& thumbnail, Curves* curves) {
  for_each_patch(stream, {256, 3}, GrayWorld{thumbnail, curves});
}

}  // namespace edgepipe::kernels
