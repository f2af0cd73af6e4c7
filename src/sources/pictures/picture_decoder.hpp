#pragma once

#include <vector>

#include "device/pool.hpp"
#include "sources/pictures/color_profile.hpp"
#include "sources/pictures/picture_file.hpp"

namespace edgepipe {

struct DecodedPicture {
  av::Ptr<AVFrame> frame = {};  ///< In sRGB.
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
