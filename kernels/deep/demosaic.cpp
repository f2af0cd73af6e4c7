#include "kernels/deep/demosaic.hpp"

#include "kernels/deep/demosaic_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {

void demosaic(const Stream& stream, const ConstPlane& mosaic, Bayer pattern, LumaRange range,
              const Plane& rgba) {
  const bool is_red_first = pattern == Bayer::rggb || pattern == Bayer::grbg;
  const bool starts_green = pattern == Bayer::grbg || pattern == Bayer::gbrg;
  const auto span = static_cast<float>(range.span());
  const auto run = [&](auto kind) {
    for_each_patch(stream, rgba,
                   decltype(kind){mosaic, rgba, is_red_first, static_cast<float>(range.black),
                                  255 / span, span / 255});
  };
  if (mosaic.channels == 1)
    return starts_green ? run(Demosaic<1, true>{}) : run(Demosaic<1, false>{});
  starts_green ? run(Demosaic<2, true>{}) : run(Demosaic<2, false>{});
}

}  // namespace edgepipe::kernels
