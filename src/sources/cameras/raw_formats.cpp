#include "sources/cameras/raw_formats.hpp"

namespace edgepipe {
namespace {

struct RawFormat {
  PixelFormat pixels;
  int bits;
  std::array<std::string_view, 5> letters;  ///< In the order of `Bayer`.
};

constexpr std::array<RawFormat, 8> kRawFormats{{
    {PixelFormat::gray, 8, {"GREY", "RGGB", "BA81", "GRBG", "GBRG"}},
    {PixelFormat::gray16, 10, {"Y10 ", "RG10", "BG10", "BA10", "GB10"}},
    {PixelFormat::gray16, 12, {"Y12 ", "RG12", "BG12", "BA12", "GB12"}},
    {PixelFormat::gray16, 14, {"Y14 ", "RG14", "BG14", "GR14", "GB14"}},
    {PixelFormat::gray16, 16, {"Y16 ", "RG16", "BYR2", "GR16", "GB16"}},
    {PixelFormat::packed10, 10, {"Y10P", "pRAA", "pBAA", "pgAA", "pGAA"}},
    {PixelFormat::packed12, 12, {"Y12P", "pRCC", "pBCC", "pgCC", "pGCC"}},
    {PixelFormat::packed14, 14, {"Y14P", "pREE", "pBEE", "pgEE", "pGEE"}},
}};

}  // namespace

std::optional<VideoFormat> raw_format_of(const std::string& letters) {
  // The last letter's highest bit says that it is big-endian.
  if (letters == "Y16\xa0")
    return VideoFormat{.pixels = PixelFormat::gray16be, .sensor = {.bits = 16}};
  for (const RawFormat& format : kRawFormats) {
    for (std::size_t i = 0; i < format.letters.size(); ++i) {
      if (format.letters.at(i) == letters)
        return VideoFormat{.pixels = format.pixels, .sensor = {static_cast<Bayer>(i), format.bits}};
    }
  }
  return std::nullopt;
}

}  // namespace edgepipe
