#pragma once

#include <vector>

#include "device/pool.hpp"
#include "media/containers/byte_file.hpp"
#include "media/pictures/color_profile.hpp"
#include "media/pictures/picture_file.hpp"

namespace edgepipe {

struct DecodedPicture {
  av::Ptr<AVFrame> frame = {};  ///< In sRGB, unless it is HDR or 16-bit gray.
  PictureTags tags = {};
  std::string decoder = {};
  std::string damage = {};  ///< "cut short", if it is only partly there.
  std::vector<std::string> caveats = {};
};

/// Decodes one picture's file after another, into the device's memory where it can.
class PictureDecoder {
 public:
  explicit PictureDecoder(Device& device) : pool_(device) {}

  /// Throws an `Error` with the cause.
  DecodedPicture decode(const std::string& bytes);

  /// The same, after checking the file's kind and size.
  DecodedPicture decode(const ByteFile& file);

 private:
  bool decode_jpeg(const std::string& bytes, DecodedPicture& picture);
  void decode_heif(const std::string& bytes, DecodedPicture& picture);
  void decode_by_libav(const std::string& bytes, DecodedPicture& picture);
  void convert_to_srgb(DecodedPicture& picture);
  const ColorProfile& profile_of(DecodedPicture& picture, int colors);

  Pool pool_;
  std::pair<std::string, int> profile_key_;  ///< A sequence's pictures mostly have the same.
  ColorProfile profile_{"", 0};
};

}  // namespace edgepipe
