#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/plane.hpp"

namespace edgepipe {

/// The widest and highest picture. Kernels rely on it to keep their sums in range.
inline constexpr int kMaxPictureSide = 16384;

/// Stages work on gray, nv12 and rgba; the others exist only at sources and outputs. A plan's first
/// steps unpack those after gray16. `layout_of` describes them all.
enum class PixelFormat {
  gray,
  nv12,
  rgba,
  i420,
  yuyv,
  uyvy,
  rgb,
  bgr,
  gray16,
  gray16be,
  packed10,
  packed12,
  packed14,
  i420p10,
  i422p10,
  p010
};

/// The colours of a mosaic's top left 2x2 pixels, row by row.
enum class Bayer { none, rggb, bggr, grbg, gbrg };

/// Which of a word's 16 bits a sample of fewer has.
enum class Alignment { low, high };

enum class ColorMatrix { bt601, bt709, bt2020 };
enum class ColorRange { limited, full };

/// The names that users see and type, in the order of the enumerators.
template <typename Enum>
inline constexpr std::array<std::string_view, 0> kNames{};
template <>
inline constexpr std::array<std::string_view, 16> kNames<PixelFormat>{
    "gray",   "nv12",     "rgba",     "i420",     "yuyv",     "uyvy",    "rgb",     "bgr",
    "gray16", "gray16be", "packed10", "packed12", "packed14", "i420p10", "i422p10", "p010"};
template <>
inline constexpr std::array<std::string_view, 5> kNames<Bayer>{"none", "rggb", "bggr", "grbg",
                                                               "gbrg"};
template <>
inline constexpr std::array<std::string_view, 2> kNames<Alignment>{"low", "high"};
template <>
inline constexpr std::array<std::string_view, 3> kNames<ColorMatrix>{"bt601", "bt709", "bt2020"};
template <>
inline constexpr std::array<std::string_view, 2> kNames<ColorRange>{"limited", "full"};

template <typename Enum>
std::string name_of(Enum value) {
  return std::string(kNames<Enum>.at(static_cast<std::size_t>(value)));
}

/// The name must be among `kNames<Enum>`.
template <typename Enum>
Enum named(std::string_view name) {
  std::size_t index = 0;
  while (kNames<Enum>.at(index) != name) ++index;
  return static_cast<Enum>(index);
}

struct Fraction {
  int numerator = 1;
  int denominator = 1;

  double value() const { return static_cast<double>(numerator) / denominator; }
  bool operator==(const Fraction&) const = default;
};

/// The nearest in thousandths, or with a period of whole milliseconds. 29.97 is NTSC's rate.
Fraction as_frame_rate(double rate);

/// For where a rate is needed, and the video has none.
inline constexpr Fraction kAssumedFrameRate{30, 1};

inline Fraction stated_or_assumed(Fraction rate) {
  return rate.numerator > 0 ? rate : kAssumedFrameRate;
}

/// The luma values of black and white.
struct LumaRange {
  int black = 0;
  int white = 255;

  EDGEPIPE_HOST_DEVICE int span() const { return white - black; }
};

/// A picture is mirrored first, and then its rows become columns.
struct Orientation {
  bool mirrors_x = false;
  bool mirrors_y = false;
  bool transposes = false;

  /// Clockwise.
  static Orientation of_quarter_turns(int turns) {
    const int within_circle = turns & 3;
    return {within_circle >= 2, within_circle == 1 || within_circle == 2, within_circle % 2 == 1};
  }

  bool operator==(const Orientation&) const = default;
};

/// Which rows of an interlaced frame were taken first.
enum class FieldOrder { progressive, top_first, bottom_first };

/// What the samples of a picture without colour mean.
struct Sensor {
  Bayer bayer = Bayer::none;
  int bits = 0;  ///< Zero if they are all that its format has.
  Alignment alignment = Alignment::low;
  int black_level = 0;

  bool operator==(const Sensor&) const = default;
};

/// A rectangle, in fractions of a picture.
struct Area {
  double x = 0;
  double y = 0;
  double width = 1;
  double height = 1;

  bool operator==(const Area&) const = default;
};

struct VideoFormat {
  // Codes of ITU-T H.273.
  static constexpr int kBt709 = 1;
  static constexpr int kUntagged = 2;
  static constexpr int kPq = 16;
  static constexpr int kHlg = 18;

  PixelFormat pixels = PixelFormat::nv12;
  int width = 0;
  int height = 0;
  ColorMatrix matrix = ColorMatrix::bt601;
  ColorRange range = ColorRange::full;  ///< Always full for gray and RGB.
  int primaries = kUntagged;            ///< H.273 code.
  int transfer = kUntagged;             ///< Likewise.
  bool has_alpha = false;               ///< Whether the fourth channel of rgba means anything.
  Fraction pixel_aspect{1, 1};
  Fraction frame_rate{0, 1};  ///< Zero for a still picture or a variable rate.

  /// Where the picture lies that this one was cropped or letterboxed from.
  Area original = {};

  // Only a source's frames have these three: the plan's first steps deal with them.
  Orientation orientation = {};  ///< What makes it upright.
  bool is_interlaced = false;    ///< Whether any frame may be.
  Sensor sensor = {};

  bool operator==(const VideoFormat&) const = default;
};

struct PixelLayout {
  enum class Colors { none, yuv, rgb };

  /// One of a plane's own pixels takes this many bytes, and covers this many of the picture's.
  struct Cell {
    int bytes = 0;
    int across = 1;
    int down = 1;
  };

  Colors colors;
  int bits;                    ///< Of a sample.
  std::array<Cell, 3> planes;  ///< One that it lacks has no bytes.
};

const PixelLayout& layout_of(PixelFormat pixels);

bool is_rgb(PixelFormat pixels);
bool is_yuv(PixelFormat pixels);
bool is_gray(PixelFormat pixels);
bool is_hdr(const VideoFormat& format);

LumaRange luma_range(ColorRange range);

/// What untagged video is taken to use: BT.601 up to 576 lines, BT.709 above.
ColorMatrix customary_matrix(int height);

/// YUV in limited range, with primaries and a matrix that belong to one standard. The primaries
/// decide, if they are known.
VideoFormat in_standard_colors(VideoFormat format);

/// Odd sizes are rounded up. Each has a channel for each byte of its `PixelLayout::Cell`.
std::vector<PlaneShape> plane_shapes(const VideoFormat& format);

/// The bytes of one picture, without padding.
std::size_t picture_bytes(const VideoFormat& format);

/// "1920x1080 nv12 bt709 limited"
std::string describe(const VideoFormat& format);

}  // namespace edgepipe
