#include "media/pictures/picture_file.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "media/containers/byte_file.hpp"

namespace edgepipe {
namespace {

using namespace std::string_view_literals;

/// Cut to what is there.
std::string_view part_of(std::string_view bytes, std::size_t start, std::size_t length) {
  return bytes.substr(std::min(start, bytes.size()), length);
}

/// Calls `visit` with the marker and body of each segment before the first scan, and returns where
/// that is.
std::size_t visit_segments(std::string_view jpeg, const auto& visit) {
  std::size_t at = 2;
  while (at + 4 <= jpeg.size() && jpeg[at] == '\xff' && jpeg[at + 1] != '\xda') {
    const std::size_t length = jpeg[at + 1] == '\xff' ? 1 : 2 + number_of(jpeg.substr(at + 2, 2));
    if (length >= 4) visit(jpeg[at + 1], jpeg.substr(at + 4, length - 4));
    at += length;
  }
  return at;
}

/// PNG's have a length, a name and a checksum, and WebP's a name and a length.
void read_chunks(std::string_view bytes, bool is_png, PictureTags& tags) {
  for (std::size_t at = is_png ? 8 : 12; at + 8 < bytes.size();) {
    const std::string_view name = bytes.substr(is_png ? at + 4 : at, 4);
    const std::size_t length = is_png ? number_of(bytes.substr(at, 4))
                                      : number_of(bytes.substr(at + 4, 4), ByteOrder::little);
    if (name == "eXIf" || name == "EXIF") read_exif(bytes.substr(at + 8, length), tags);
    if (name == "ICCP") tags.profile = bytes.substr(at + 8, length);
    at += 8 + length + (is_png ? 4 : length % 2);
  }
}

}  // namespace

PictureKind kind_of_picture(std::string_view bytes) {
  const std::string_view brand = part_of(bytes, 8, 4);
  if (bytes.starts_with("\xff\xd8\xff")) return PictureKind::jpeg;
  if (bytes.starts_with("\x89PNG")) return PictureKind::png;
  if (bytes.starts_with("BM")) return PictureKind::bmp;
  if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return PictureKind::tiff;
  if (bytes.starts_with("RIFF") && brand == "WEBP") return PictureKind::webp;
  const bool is_heif =
      part_of(bytes, 4, 4) == "ftyp" && contains({"heic", "heix", "mif1", "avif"}, brand);
  return is_heif ? PictureKind::heif : PictureKind::unknown;
}

void read_exif(std::string_view bytes, PictureTags& tags) {
  constexpr std::array<Orientation, 9> kByCode{{{},
                                                {},
                                                {true, false, false},
                                                {true, true, false},
                                                {false, true, false},
                                                {false, false, true},
                                                {false, true, true},
                                                {true, true, true},
                                                {true, false, true}}};
  const std::string_view start = part_of(bytes, 0, 32);
  bytes = part_of(bytes, std::min(start.find("II*\0"sv), start.find("MM\0*"sv)), bytes.size());
  const auto number = [&](std::size_t at, std::size_t length) {
    return number_of(part_of(bytes, at, length),
                     bytes.starts_with("II") ? ByteOrder::little : ByteOrder::big);
  };
  // Where the tag's value is, or else past the end.
  const auto find = [&](std::size_t directory, std::uint64_t tag) {
    for (std::size_t i = number(directory, 2); i-- > 0;) {
      if (number(directory + 2 + 12 * i, 2) == tag) return directory + 10 + 12 * i;
    }
    return bytes.size();
  };
  const std::uint64_t code = number(find(number(4, 4), 0x112), 2);
  if (code > 0 && code < kByCode.size()) tags.orientation = kByCode.at(code);
  const std::uint64_t compression = number(find(number(4, 4), 0x103), 2);
  tags.is_tiff_of_jpeg = compression == 6 || compression == 7;
  const std::size_t gps = number(find(number(4, 4), 0x8825), 4);
  if (gps > 0 && find(gps, /*latitude*/ 2) < bytes.size()) tags.has_location = true;
}

PictureTags tags_of_picture(std::string_view bytes) {
  PictureTags tags;
  const PictureKind kind = kind_of_picture(bytes);
  if (kind == PictureKind::tiff) read_exif(bytes, tags);
  if (kind == PictureKind::jpeg) {
    visit_segments(bytes, [&](char marker, std::string_view body) {
      if (marker == '\xe1' && body.starts_with("Exif")) read_exif(body, tags);
      if (marker == '\xe2' && body.starts_with("ICC_PROFILE"))
        tags.profile += part_of(body, 14, body.size());
    });
  }
  if (kind == PictureKind::png || kind == PictureKind::webp)
    read_chunks(bytes, kind == PictureKind::png, tags);
  return tags;
}

bool is_stream_of_jpegs(std::string_view bytes) {
  bool has_parts = false;
  const std::size_t scan = visit_segments(bytes, [&](char /*marker*/, std::string_view body) {
    has_parts = has_parts || body.starts_with("MPF");
  });
  return !has_parts && part_of(bytes, bytes.find("\xff\xd9", scan), 4096).find("\xff\xd8\xff") !=
                           std::string_view::npos;
}

// Cameras put padding or a video after the end marker. Inside a scan, 0xff is never followed by
// 0xd9. The segments before the first scan may hold a thumbnail, with an end of its own.
bool is_whole_jpeg(std::string_view bytes) {
  return bytes.starts_with("\xff\xd8") &&
         bytes.find("\xff\xd9", visit_segments(bytes, [](auto... /*segment*/) {})) !=
             std::string_view::npos;
}

}  // namespace edgepipe
