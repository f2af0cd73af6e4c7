#pragma once

#include <vector>

#include "base/format.hpp"
#include "kernels/color/color_transform.hpp"
#include "keys/parameter.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// The same video in another pixel format. YUV keeps its encoding; gray and RGB become full-range
/// BT.601, whose luma is their gray.
VideoFormat with_pixels(VideoFormat format, PixelFormat pixels);

/// Adds the steps, if any, that give the picture this format. Planes that would not change are
/// shared. No conversion makes yuyv or uyvy. The picture must have been `unpacked`, and gray16 goes
/// through a window that follows it.
Picture convert(Recipe& recipe, const Picture& picture, const VideoFormat& format);

/// The format itself if it is accepted, or else the accepted one that loses least.
VideoFormat nearest_of(const VideoFormat& format, const std::vector<PixelFormat>& accepted);

/// The picture in that format.
Picture as_one_of(Recipe& recipe, const Picture& picture, const std::vector<PixelFormat>& accepted);

/// For stages that only measure: a picture whose first plane is luma as it is stored, or the gray
/// of RGB.
Picture with_luma_plane(Recipe& recipe, const Picture& picture);

kernels::YuvEncoding encoding_of(const VideoFormat& format);

/// A colour as each plane of a gray, nv12 or rgba picture has it.
std::vector<kernels::Samples> samples_of(const Color::Rgb& color, const VideoFormat& format);

/// For stages that treat every plane alike.
inline const std::vector kAnyWorkingFormat{PixelFormat::gray, PixelFormat::nv12, PixelFormat::rgba};

/// For stages that change luma alone: it is the first plane.
inline const std::vector kLumaFormats{PixelFormat::gray, PixelFormat::nv12};

}  // namespace edgepipe
