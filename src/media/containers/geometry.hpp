#pragma once

#include "base/format.hpp"
#include "media/containers/file_reader.hpp"

namespace edgepipe {

/// How a track's pictures are to be shown.
struct Geometry {
  Orientation orientation = {};
  bool is_tilted = false;  ///< By an angle that is no multiple of 90 degrees.
  std::optional<Rectangle> crop = {};
  AVRational pixel_aspect{0, 1};  ///< Zero if that is left to the codec.
};

/// Crops, and Matroska's roll, are read here: libavformat gives them only from FFmpeg 7.1 on.
Geometry geometry_of(const FileReader& file, const AVStream& video);

}  // namespace edgepipe
