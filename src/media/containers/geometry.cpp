#include "media/containers/geometry.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <span>

#include "media/containers/mp4_boxes.hpp"

namespace edgepipe {
namespace {

/// x' = a x + c y, and y' = b x + d y.
void set_turn(Geometry& geometry, double a, double b, double c, double d) {
  const double straight = std::abs(a) + std::abs(d);
  const double across = std::abs(b) + std::abs(c);
  geometry.is_tilted = std::min(straight, across) > std::max(straight, across) / 50;
  if (geometry.is_tilted) return;
  geometry.orientation =
      across > straight ? Orientation{b < 0, c < 0, true} : Orientation{a < 0, d < 0, false};
}

/// Some writers state a crop that the codec has made already. Their size is then another.
void set_crop(Geometry& geometry, const AVCodecParameters& codec, std::array<double, 2> size,
              double left, double top, double width, double height) {
  const bool fits = left >= 0 && top >= 0 && width >= 1 && height >= 1 &&
                    left + width <= codec.width && top + height <= codec.height;
  if (!fits || size[0] != codec.width || size[1] != codec.height ||
      (width == size[0] && height == size[1]))
    return;
  geometry.crop = {static_cast<int>(left), static_cast<int>(top), static_cast<int>(width),
                   static_cast<int>(height)};
}

void read_clean_aperture(const ByteFile& file, const AVStream& video, Geometry& geometry) {
  std::vector tracks = mp4::children(file, mp4::find(file, mp4::whole(file), {"moov"}));
  std::erase_if(tracks, [](const mp4::Box& box) { return box.type != "trak"; });
  if (video.index >= std::ssize(tracks)) return;
  mp4::Box entry = mp4::find(file, tracks[video.index], {"mdia", "minf", "stbl", "stsd"});
  const auto number = [&](std::uint64_t at, int bytes) -> double {
    return static_cast<std::int32_t>(file.number(at, bytes));
  };
  const std::array size{number(entry.body + 40, 2), number(entry.body + 42, 2)};
  entry.body += 94;  // The first description's own fields.
  const mp4::Box clap = mp4::find(file, entry, {"clap"});
  if (clap.type.empty()) return;
  // A width, a height, and how far their middle is from the picture's.
  const auto field = [&](std::uint64_t i) {
    return number(clap.body + 8 * i, 4) / std::max(1.0, number(clap.body + 8 * i + 4, 4));
  };
  set_crop(geometry, *video.codecpar, size, (size[0] - field(0)) / 2 + field(2),
           (size[1] - field(1)) / 2 + field(3), field(0), field(1));
}

/// The numbers that describe the first track of video, by their elements' IDs.
std::map<std::uint64_t, double> read_matroska_video(const ByteFile& file) {
  constexpr std::uint64_t kVideo = 0xe0;
  constexpr std::uint64_t kRoll = 0x7675;
  constexpr std::array<std::uint64_t, 5> kWayIn{0x18538067, 0x1654ae6b, 0xae, kVideo, 0x7670};
  const auto width_at = [&](std::uint64_t offset) {
    return std::countl_zero(static_cast<std::uint8_t>(file.number(offset, 1) | 1U)) + 1U;
  };
  std::map<std::uint64_t, double> numbers;
  for (std::uint64_t start = 0, end = file.size(); start < end;) {
    const std::uint64_t id = file.number(start, width_at(start));
    start += width_at(start);
    const unsigned size_bytes = width_at(start);
    const std::uint64_t size =
        file.number(start, size_bytes) % (std::uint64_t{1} << 7 * size_bytes);
    start += size_bytes;
    if (id == 0) break;
    if (id == kVideo) end = std::min(end, start + size);
    const std::uint64_t bits = size <= 8 ? file.number(start, size) : 0;
    numbers[id] = static_cast<double>(bits);
    if (id == kRoll)
      numbers[id] = size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                              : std::bit_cast<double>(bits);
    if (std::ranges::count(kWayIn, id) == 0) start += size;
  }
  return numbers;
}

void read_matroska_geometry(const ByteFile& file, const AVStream& video, Geometry& geometry) {
  std::map<std::uint64_t, double> stated = read_matroska_video(file);
  const double roll = stated[0x7675] * std::numbers::pi / 180;  // Anticlockwise.
  if (roll != 0)
    set_turn(geometry, std::cos(roll), -std::sin(roll), std::sin(roll), std::cos(roll));
  const std::array size{stated[0xb0], stated[0xba]};
  const double width = size[0] - stated[0x54cc] - stated[0x54dd];
  const double height = size[1] - stated[0x54bb] - stated[0x54aa];
  set_crop(geometry, *video.codecpar, size, stated[0x54cc], stated[0x54bb], width, height);
  // The display size is that of what is left. Editors that add a crop often leave it the whole's.
  const std::array shown{stated[0x54b0], stated[0x54ba]};
  if (!geometry.crop || shown[0] * shown[1] == 0) return;
  geometry.pixel_aspect = av_d2q(shown == size ? 1 : shown[0] * height / (shown[1] * width), 1000);
}

}  // namespace

Geometry geometry_of(const FileReader& file, const AVStream& video) {
  Geometry geometry{.pixel_aspect = video.sample_aspect_ratio};
#if LIBAVFORMAT_VERSION_INT < AV_VERSION_INT(60, 15, 100)
  const std::span facts(video.side_data, video.nb_side_data);
#else
  const std::span facts(video.codecpar->coded_side_data, video.codecpar->nb_coded_side_data);
#endif
  for (const AVPacketSideData& fact : facts) {
    const auto* matrix = reinterpret_cast<const std::int32_t*>(fact.data);
    if (fact.type == AV_PKT_DATA_DISPLAYMATRIX)
      set_turn(geometry, matrix[0], matrix[1], matrix[3], matrix[4]);
  }
  if (file.is("mov")) read_clean_aperture(file.bytes(), video, geometry);
  if (file.is("matroska")) read_matroska_geometry(file.bytes(), video, geometry);
  return geometry;
}

}  // namespace edgepipe
