#pragma once

#include "base/format.hpp"
#include "base/plane.hpp"
#include "kernels/color/color_transform.hpp"
#include "kernels/stream.hpp"

/// Conversions between pixel formats. Each reads every sample once. An `rgb` plane has three
/// channels or four; a fourth that is made here is opaque.
namespace edgepipe::kernels {

template <typename View>
struct Nv12 {
  View luma;
  View chroma;
};

/// Each chroma pair serves its whole 2x2 block, as in OpenCV.
void nv12_to_rgb(const Stream& stream, const Nv12<ConstPlane>& source, const Plane& rgb,
                 YuvEncoding encoding);

/// The same with red and blue swapped, for three channels.
void nv12_to_bgr(const Stream& stream, const Nv12<ConstPlane>& source, const Plane& bgr,
                 YuvEncoding encoding);

/// Chroma is the mean of each 2x2 block.
void rgb_to_nv12(const Stream& stream, const ConstPlane& rgb, const Nv12<Plane>& target,
                 YuvEncoding encoding);

/// Changes the matrix, the range, or both.
void reencode_nv12(const Stream& stream, const Nv12<ConstPlane>& source, const Nv12<Plane>& target,
                   YuvEncoding from, YuvEncoding to);

/// From yuyv or uyvy. Chroma is the mean of two rows.
void packed_to_nv12(const Stream& stream, const ConstPlane& packed, PixelFormat order,
                    const Nv12<Plane>& target);

void interleave_chroma(const Stream& stream, const ConstPlane& u, const ConstPlane& v,
                       const Plane& chroma);

void split_chroma(const Stream& stream, const ConstPlane& chroma, const Plane& u, const Plane& v);

/// Between gray, rgb and rgba, told apart by their channels. Gray is OpenCV's.
void change_channels(const Stream& stream, const ConstPlane& source, const Plane& target);

/// From three channels or four, to three.
void swap_red_and_blue(const Stream& stream, const ConstPlane& source, const Plane& target);

}  // namespace edgepipe::kernels
