#include "media/files/picture_file.hpp"

#include <array>

#include "base/error.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe {
namespace {

/// `start` is that of the TIFF structure inside the Exif segment.
Orientation read_exif(const ByteFile& file, std::uint64_t start) {
  constexpr std::uint64_t kOrientationTag = 0x112;
  constexpr std::uint64_t kEntryBytes = 12;
  constexpr std::array<Orientation, 9> kByCode{{{},
                                                {},
                                                {true, false, false},
                                                {true, true, false},
                                                {false, true, false},
                                                {false, false, true},
                                                {false, true, true},
                                                {true, true, true},
                                                {true, false, true}}};
  const ByteOrder order = file.text(start, 2) == "II" ? ByteOrder::little : ByteOrder::big;
  const std::uint64_t directory = start + file.number(start + 4, 4, order);
  for (std::uint64_t i = file.number(directory, 2, order); i-- > 0;) {
    const std::uint64_t entry = directory + 2 + i * kEntryBytes;
    const std::uint64_t code = file.number(entry + 8, 2, order);
    if (file.number(entry, 2, order) == kOrientationTag && code < kByCode.size())
      return kByCode.at(code);
  }
  return {};
}

/// jpegdec (as of 1.22) displaces the colour of 4:4:4 and 4:2:2.
bool has_chroma_on_every_row(const ByteFile& file, std::uint64_t frame_header) {
  const auto rows = [&](std::uint64_t component) {
    return file.number(frame_header + 7 + 3 * component, 1) & 15;
  };
  return file.number(frame_header + 5, 1) == 3 && rows(0) == rows(1);
}

PictureHeader read_jpeg_header(const ByteFile& file) {
  PictureHeader header{"image/jpeg", {"jpegdec", gst::kGood}};
  for (std::uint64_t start = 2; file.number(start, 1) == 0xff;
       start += 2 + file.number(start + 2, 2)) {
    const std::uint64_t marker = file.number(start + 1, 1);
    const std::uint64_t body = start + 4;
    if (marker == 0xe1 && file.text(body, 4) == "Exif")
      header.orientation = read_exif(file, body + 6);
    if (marker < 0xc0 || marker > 0xc2) continue;
    gst::check_picture_size(static_cast<int>(file.number(body + 3, 2)),
                            static_cast<int>(file.number(body + 1, 2)));
    const gst::Factory libav{"avdec_mjpeg", gst::kLibav};
    if (has_chroma_on_every_row(file, body) && gst::is_installed(libav)) header.decoder = libav;
    break;
  }
  return header;
}

PictureHeader read_png_header(const ByteFile& file) {
  gst::check_picture_size(static_cast<int>(file.number(16, 4)),
                          static_cast<int>(file.number(20, 4)));
  // pngdec (as of 1.22) garbles it.
  if (file.text(24, 2) == "\x10\x02")
    throw Error("16-bit RGB PNG is not supported; save it with 8 bits");
  return {"image/png", {"pngdec", gst::kGood}};
}

}  // namespace

std::optional<PictureHeader> read_picture_header(const ByteFile& file) {
  using namespace std::string_view_literals;
  const std::string start = file.text(0, 12);
  if (start.starts_with("\xff\xd8\xff")) return read_jpeg_header(file);
  if (start.starts_with("\x89PNG")) return read_png_header(file);
  if (start.starts_with("BM")) return PictureHeader{"image/bmp", {"avdec_bmp", gst::kLibav}};
  if (start.starts_with("II*\0"sv) || start.starts_with("MM\0*"sv))
    return PictureHeader{"image/tiff", {"avdec_tiff", gst::kLibav}};
  if (start.starts_with("RIFF") && start.ends_with("WEBP"))
    return PictureHeader{"image/webp", {"webpdec", gst::kBad}};
  return std::nullopt;
}

// Cameras put padding or a video after the end marker. Inside a scan, 0xff is never followed by
// 0xd9.
bool is_whole_jpeg(std::string_view bytes) {
  if (!bytes.starts_with("\xff\xd8")) return false;
  const auto byte = [&](std::size_t at) -> std::size_t {
    return static_cast<std::uint8_t>(bytes[at]);
  };
  // The segments before the first scan may hold a thumbnail, with an end of its own.
  std::size_t at = 2;
  while (at + 4 <= bytes.size() && byte(at) == 0xff && byte(at + 1) != 0xda) {
    at += byte(at + 1) == 0xff ? 1 : 2 + 256 * byte(at + 2) + byte(at + 3);
  }
  return bytes.find("\xff\xd9", at) != std::string_view::npos;
}

}  // namespace edgepipe
