#include "kernels/detection/tensor.hpp"

#include "kernels/detection/tensor_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {

void make_tensor(const Stream& stream, const TensorSource& source, const Rectangle& area,
                 const TensorFormat& format, void* tensor) {
  const auto step = [](int from, int to) {
    return static_cast<float>(from) / static_cast<float>(to);
  };
  with_channels(source.chroma.width > 0 ? 2 : source.first.channels, [&](auto channels) {
    for_each_patch(
        stream, {format.width, format.height},
        TensorPixels<channels()>{
            source.first, source.chroma, ColorTransform::yuv_to_rgb(source.encoding),
            luma_range(source.encoding.range).black, area, step(source.first.width, area.width),
            step(source.first.height, area.height), format, tensor});
  });
}

}  // namespace edgepipe::kernels
