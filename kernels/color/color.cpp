#include "kernels/color/color.hpp"

#include <utility>

#include "kernels/color/color_patches.hpp"
#include "kernels/color/cpu/color.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {
namespace {

/// For an operation that the CPU does in its own way.
template <typename Operation>
void launch_patches(const Stream& stream, const PlaneShape& area, const Operation& operation) {
  stream.launch([&] { cuda::for_each_patch(stream, area, operation); });
}

/// Converts from `From` channels to whichever of the other two counts the target has.
template <int From, int First, int Second>
void change_channels_from(const Stream& stream, const ConstPlane& source, const Plane& target) {
  if (target.channels == First) {
    launch_patches(stream, target, ChangeChannels<From, First>{{}, source, target});
  } else {
    launch_patches(stream, target, ChangeChannels<From, Second>{{}, source, target});
  }
}

}  // namespace

void nv12_to_rgb(const Stream& stream, const Nv12<ConstPlane>& source, const Plane& rgb,
                 YuvEncoding encoding) {
  const auto transform = ColorTransform::yuv_to_rgb(encoding);
  const int black = luma_range(encoding.range).black;
  if (!stream.on_gpu()) return cpu::nv12_to_rgb(source, rgb, transform, black);
  if (rgb.channels == 3) {
    launch_patches(stream, rgb, Nv12ToRgb<3>{{}, source, rgb, transform, black});
  } else {
    launch_patches(stream, rgb, Nv12ToRgb<4>{{}, source, rgb, transform, black});
  }
}

void nv12_to_bgr(const Stream& stream, const Nv12<ConstPlane>& source, const Plane& bgr,
                 YuvEncoding encoding) {
  auto transform = ColorTransform::yuv_to_rgb(encoding);
  std::swap(transform.weights[0], transform.weights[2]);
  std::swap(transform.offsets[0], transform.offsets[2]);
  const int black = luma_range(encoding.range).black;
  if (!stream.on_gpu()) return cpu::nv12_to_rgb(source, bgr, transform, black);
  launch_patches(stream, bgr, Nv12ToRgb<3>{{}, source, bgr, transform, black});
}

void rgb_to_nv12(const Stream& stream, const ConstPlane& rgb, const Nv12<Plane>& target,
                 YuvEncoding encoding) {
  const auto transform = ColorTransform::rgb_to_yuv(encoding);
  if (!stream.on_gpu()) return cpu::rgb_to_nv12(rgb, target, transform);
  if (rgb.channels == 3) {
    launch_patches(stream, rgb, RgbToNv12<3>{{}, rgb, target, transform});
  } else {
    launch_patches(stream, rgb, RgbToNv12<4>{{}, rgb, target, transform});
  }
}

void reencode_nv12(const Stream& stream, const Nv12<ConstPlane>& source, const Nv12<Plane>& target,
                   YuvEncoding from, YuvEncoding to) {
  for_each_patch(stream, target.luma,
                 ReencodeNv12{{}, source, target, ColorTransform::yuv_to_yuv(from, to)});
}

void packed_to_nv12(const Stream& stream, const ConstPlane& packed, PixelFormat order,
                    const Nv12<Plane>& target) {
  if (order == PixelFormat::yuyv) {
    for_each_patch(stream, target.luma, PackedToNv12<0>{{}, packed, target});
  } else {
    for_each_patch(stream, target.luma, PackedToNv12<1>{{}, packed, target});
  }
}

void interleave_chroma(const Stream& stream, const ConstPlane& u, const ConstPlane& v,
                       const Plane& chroma) {
  if (!stream.on_gpu()) return cpu::interleave_chroma(u, v, chroma);
  launch_patches(stream, chroma, InterleaveChroma{{}, u, v, chroma});
}

void split_chroma(const Stream& stream, const ConstPlane& chroma, const Plane& u, const Plane& v) {
  if (!stream.on_gpu()) return cpu::split_chroma(chroma, u, v);
  launch_patches(stream, chroma, SplitChroma{{}, chroma, u, v});
}

void change_channels(const Stream& stream, const ConstPlane& source, const Plane& target) {
  if (!stream.on_gpu()) return cpu::change_channels(source, target);
  switch (source.channels) {
    case 1: return change_channels_from<1, 3, 4>(stream, source, target);
    case 3: return change_channels_from<3, 1, 4>(stream, source, target);
    default: return change_channels_from<4, 1, 3>(stream, source, target);
  }
}

void swap_red_and_blue(const Stream& stream, const ConstPlane& source, const Plane& target) {
  if (!stream.on_gpu()) return cpu::swap_red_and_blue(source, target);
  if (source.channels == 3) {
    launch_patches(stream, target, ChangeChannels<3, 3, true>{{}, source, target});
  } else {
    launch_patches(stream, target, ChangeChannels<4, 3, true>{{}, source, target});
  }
}

}  // namespace edgepipe::kernels
