#pragma once

#include <vector>

#include "base/format.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// The same video in another pixel format. YUV keeps its encoding; gray and RGB become full-range
/// BT.601, whose luma is their gray.
VideoFormat with_pixels(VideoFormat format, PixelFormat pixels);

/// Adds the steps, if any, that give the picture this format. Planes that would not change are
/// shared. No conversion makes yuyv or uyvy.
Picture convert(Recipe& recipe, const Picture& picture, const VideoFormat& format);

/// The picture as it is if its format is accepted, or else in the accepted one that loses least.
Picture as_one_of(Recipe& recipe, const Picture& picture, const std::vector<PixelFormat>& accepted);

/// For stages that treat every plane alike.
inline const std::vector kAnyWorkingFormat{PixelFormat::gray, PixelFormat::nv12, PixelFormat::rgba};

/// For stages that change luma alone: it is the first plane.
inline const std::vector kLumaFormats{PixelFormat::gray, PixelFormat::nv12};

}  // namespace edgepipe
