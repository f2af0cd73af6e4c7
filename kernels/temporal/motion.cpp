#include "kernels/temporal/motion.hpp"

#include "kernels/for_each_patch.hpp"
#include "kernels/temporal/motion_patches.hpp"

namespace edgepipe::kernels {

std::vector<PlaneShape> motion_memory(const PlaneShape& cells) {
  return {{cells.width, cells.height, sizeof(MotionCell)}, {sizeof(MotionScene), 1}, cells, cells};
}

void mark_motion(const Stream& stream, const ConstPlane& cells, const Plane& marks,
                 std::int64_t microseconds, const MotionSettings& settings,
                 std::span<const Plane> memory) {
  auto* scene = reinterpret_cast<MotionScene*>(memory[1].data);
  const OnMotionCells common{cells, memory[0], scene, settings};
  const Plane& offsets = memory[2];
  const Plane& gains = memory[3];
  for_each_patch(stream, cells, CompareWithBackground{common, offsets, gains});
  histogram(stream, offsets, &scene->offsets);
  histogram(stream, gains, &scene->gains);
  for_each_patch(stream, {1, 1}, MeasureLight{scene, microseconds});
  for_each_patch(stream, cells, MarkCells{common, marks});
}

}  // namespace edgepipe::kernels
