#include "kernels/temporal/denoise.hpp"

#include <utility>

#include "kernels/for_each_patch.hpp"
#include "kernels/temporal/denoise_patches.hpp"

namespace edgepipe::kernels {
namespace {

void measure(const Stream& stream, const PlaneJobs& jobs, const PerPlane<DenoiseMemory>& memories) {
  if (stream.launch([&] { cuda::measure_change(stream, jobs, memories); })) return;
  cpu::patch_planes<MeasureChange>(jobs, memories);
  for (const PlaneJob& job : {jobs.main, jobs.chroma}) {
    if (job.folded.counts == nullptr) continue;
    MeasureNoise::of(memories.of(job.source.channels), std::exchange(*job.folded.counts, {}));
  }
}

}  // namespace

std::vector<PlaneShape> denoise_memory(const PlaneShape& picture) {
  const int columns = divide_up(picture.width, kDenoiseCell);
  const int rows = divide_up(picture.height, kDenoiseCell);
  const int cells = columns * picture.channels;
  return {{cells, rows, sizeof(CellAverages)},
          {cells, rows, sizeof(float)},
          {cells, rows, sizeof(DenoiseCell)},
          {columns, rows, picture.channels},
          {sizeof(NoiseLevel), 1}};
}

void denoise(const Stream& stream, const PlaneJobs& jobs, const Denoise& settings,
             const PerPlane<std::span<const Plane>>& memory) {
  PlaneJobs measuring;
  PerPlane<DenoiseMemory> kept{};
  for (const PlaneJob& job : {jobs.main, jobs.chroma}) {
    if (job.is_empty()) continue;
    const int channels = job.source.channels;
    const std::span<const Plane> planes = memory.of(channels);
    auto* noise = reinterpret_cast<NoiseLevel*>(planes[4].data);
    kept.of(channels) = {planes[0],
                         planes[1],
                         planes[2],
                         planes[3],
                         noise,
                         settings.sigma,
                         1 / static_cast<float>(settings.frames)};
    measuring.of(channels) = {
        job.source, planes[3], {.counts = settings.sigma == 0 ? &noise->spreads : nullptr}};
  }
  measure(stream, measuring, kept);
  patch_planes<FollowChange>(stream, jobs, kept);
}

}  // namespace edgepipe::kernels
