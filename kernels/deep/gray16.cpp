#include "kernels/deep/gray16.hpp"

#include <vector>

#include "kernels/deep/gray16_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {

void unpack_gray(const Stream& stream, const ConstPlane& source, PixelFormat pixels,
                 const Plane& target, SampleChange change) {
  const auto run = [&](auto kind) {
    for_each_patch(stream, target, decltype(kind){source, target, change});
  };
  switch (pixels) {
    case PixelFormat::gray: return run(UnpackGray<8>{});
    case PixelFormat::packed10: return run(UnpackGray<10>{});
    case PixelFormat::packed12: return run(UnpackGray<12>{});
    case PixelFormat::packed14: return run(UnpackGray<14>{});
    case PixelFormat::gray16be: return run(UnpackGray<16, true>{});
    default: return run(UnpackGray<16>{});
  }
}

void follow_percentiles(const Stream& stream, const ConstPlane& source, const WindowRule& rule,
                        Window* window) {
  if (stream.launch([&] { cuda::follow_percentiles(stream, source, rule, window); })) return;
  std::vector<int> samples(SampleGrid::kSize);
  for (int i = 0; i < SampleGrid::kSize; ++i) samples[i] = SampleGrid::at(source, i);
  *window = next_window(*window, rule, [&](int first, int second) {
    int counts = 0;
    for (const int sample : samples) counts += SampleGrid::is_below(sample, first, second);
    return counts;
  });
}

void apply_window(const Stream& stream, const ConstPlane& source, const Window* window,
                  const Plane& gray) {
  for_each_patch(stream, gray, ApplyWindow{source, window, gray});
}

}  // namespace edgepipe::kernels
