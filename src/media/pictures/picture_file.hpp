#pragma once

#include <string>
#include <string_view>

#include "base/format.hpp"

namespace edgepipe {

enum class PictureKind { unknown, jpeg, png, bmp, tiff, webp, heif };

/// By its first 12 bytes.
PictureKind kind_of_picture(std::string_view bytes);

/// What a picture's file says beside its pixels.
struct PictureTags {
  Orientation orientation = {};
  bool has_location = false;
  bool is_tiff_of_jpeg = false;
  std::string profile = {};  ///< ICC.
};

/// Of JPEG, PNG, TIFF and WebP. The profiles of PNG and TIFF are left to their decoders.
PictureTags tags_of_picture(std::string_view bytes);

/// Adds what Exif says, whose TIFF header may follow a few bytes of another.
void read_exif(std::string_view bytes, PictureTags& tags);

/// Whether another JPEG follows the first, and is not a part of it, as in a stereo picture.
bool is_stream_of_jpegs(std::string_view bytes);

/// Whether it has its end.
bool is_whole_jpeg(std::string_view bytes);

}  // namespace edgepipe
