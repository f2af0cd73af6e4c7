#include "kernels/deep/demosaic.hpp"

#include "kernels/deep/demosaic_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {

void demosaic(const Stream& stream, const ConstPlane& mosaic, Bayer pattern, LumaRange range,
              const Plane& rgba) {
  const bool is_red_first = pattern == Bayer::rggb || pattern == Bayer::grbg;
  const bool starts_green = pattern == Bayer::grbg || pattern == Bayer::gbrg;
  const std::int64_t gain = ((std::int64_t{255} << 28) + range.span() / 2) / range.span();
  const std::int64_t offset = (std::int64_t{1} << 31) - 16 * gain * range.black;
  const auto run = [&](auto kind) {
    for_each_patch(stream, rgba,
                   decltype(kind){mosaic, rgba, is_red_first, static_cast<int>(gain), offset});
  };
  if (mosaic.channels == 1)
    return starts_green ? run(Demosaic<1, true>{}) : run(Demosaic<1, false>{});
  starts_green ? run(Demosaic<2, true>{}) : run(Demosaic<2, false>{});
}

}  // namespace edgepipe::kernels
