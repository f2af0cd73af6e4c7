#pragma once

#include <string>
#include <string_view>

#include "base/format.hpp"
#include "media/gst/ptr.hpp"

/// The YUV4MPEG2 header. GStreamer's own elements for it are not used: as of 1.22 they lose the
/// range, cannot read gray, and write a row's padding into the file.
namespace edgepipe::y4m {

inline constexpr std::string_view kSignature = "YUV4MPEG2 ";
inline constexpr std::string_view kFrameMarker = "FRAME\n";

/// For i420, with its line end.
std::string header(const VideoFormat& format);

/// Throws an `Error` that names what is wrong with the line.
gst::Ptr<GstCaps> parse_header(const std::string& line);

}  // namespace edgepipe::y4m
