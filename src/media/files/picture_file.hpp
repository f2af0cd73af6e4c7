#pragma once

#include <optional>
#include <string_view>

#include "base/format.hpp"
#include "media/files/byte_file.hpp"
#include "media/gst/pipeline.hpp"

namespace edgepipe {

/// What a picture's header says.
struct PictureHeader {
  const char* media_type;
  gst::Factory decoder;
  Orientation orientation = {};  ///< From a JPEG's Exif.
};

/// Nothing unless it is PNG, JPEG, BMP, TIFF or WebP. Throws for one that cannot be decoded well.
std::optional<PictureHeader> read_picture_header(const ByteFile& file);

/// Whether it has its end.
bool is_whole_jpeg(std::string_view bytes);

}  // namespace edgepipe
