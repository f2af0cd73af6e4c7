#include "kernels/denoise.hpp"

#include "kernels/denoise_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {

std::vector<PlaneShape> denoise_memory(const PlaneShape& picture) {
  const int columns = divide_up(picture.width, kDenoiseCell);
  const int rows = divide_up(picture.height, kDenoiseCell);
  const int cells = columns * picture.channels;
  return {{columns * kDenoiseCell, rows * kDenoiseCell, 2 * picture.channels},
          {cells, rows, sizeof(float)},
          {cells, rows, sizeof(DenoiseCell)},
          {cells, rows},
          {sizeof(NoiseLevel), 1}};
}

void denoise(const Stream& stream, const ConstPlane& source, const Plane& target,
             const Denoise& settings, std::span<const Plane> memory) {
  const DenoiseMemory kept{memory[0], memory[1], memory[2], memory[3],
                           reinterpret_cast<NoiseLevel*>(memory[4].data)};
  with_channels(source.channels, [&](auto channels) {
    for_each_patch(stream, source, MeasureChange<channels()>{source, kept});
    if (settings.sigma == 0) {
      histogram(stream, kept.spreads, &kept.noise->spreads);
      for_each_patch(stream, {1, 1}, MeasureNoise{kept});
    }
    for_each_patch(stream, source,
                   FollowChange<channels()>{source, target, kept, settings.sigma,
                                            1 / static_cast<float>(settings.frames)});
  });
}

}  // namespace edgepipe::kernels
