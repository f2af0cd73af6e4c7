#include "stages/support/lettering.hpp"

#include <cmath>
#include <ctime>

#include <fmt/core.h>

#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

using kernels::Lettering;

/// Of one length for each face.
std::string clock_text(ClockFace face, const FrameTime& time) {
  if (face == ClockFace::none) return "";
  if (face == ClockFace::video) {
    const auto ms = std::max<std::int64_t>(
        0, std::chrono::round<std::chrono::milliseconds>(time.start).count());
    return fmt::format("{:02}:{:02}:{:02}.{:03}", ms / 3'600'000 % 100, ms / 60'000 % 60,
                       ms / 1000 % 60, ms % 1000);
  }
  const std::time_t date = std::chrono::system_clock::to_time_t(date_of(time.received));
  std::tm parts{};
  face == ClockFace::utc ? gmtime_r(&date, &parts) : localtime_r(&date, &parts);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}{}", (parts.tm_year + 1900) % 10000,
                     parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     face == ClockFace::utc ? " UTC" : "");
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Where each character of a clock begins, and where the last ends. No digit moves another.
std::vector<int> columns_of(const std::string& clock, const Pen& pen) {
  int widest_digit = 0;
  for (char digit = '0'; digit <= '9' && !clock.empty(); ++digit)
    widest_digit = std::max(widest_digit, pen.width({digit}));
  std::vector<int> columns{0};
  for (const char letter : clock)
    columns.push_back(columns.back() + (is_digit(letter) ? widest_digit : pen.width({letter})));
  return columns;
}

Rectangle place(const Rectangle& room, int width, int height, Corner corner) {
  const auto offset = [&](int spare, bool is_far) {
    const int margin = std::min(height / 3, spare / 2);
    const int at = is_far ? spare - margin : margin;
    return (corner == Corner::center ? spare / 2 : at) / 2 * 2;
  };
  width = std::min(width, room.width);
  height = std::min(height, room.height);
  return {room.x + offset(room.width - width,
                          corner == Corner::top_right || corner == Corner::bottom_right),
          room.y + offset(room.height - height,
                          corner == Corner::bottom_left || corner == Corner::bottom_right),
          width, height};
}

}  // namespace

Caption::Caption(Recipe& recipe, const VideoFormat& canvas, const Rectangle& room,
                 const CaptionStyle& style)
    : clock_(style.clock) {
  const std::string clock = clock_text(clock_, {});
  std::string label = style.label;
  const auto clock_start = [&](const Pen& pen) {
    return pen.margin() + pen.width(label) +
           (label.empty() || clock.empty() ? 0 : 2 * pen.margin());
  };
  const auto width_at = [&](int height) {
    const Pen pen(style.font, height);
    return round_up(clock_start(pen) + columns_of(clock, pen).back() + pen.margin(), 2);
  };
  int height = std::clamp(2 * static_cast<int>(std::lround(style.size * room.height / 2)),
                          Pen::kLeastHeight, Pen::kMostHeight);
  while (height > Pen::kLeastHeight && width_at(height) > room.width)
    height =
        std::clamp(height * room.width / width_at(height) / 2 * 2, Pen::kLeastHeight, height - 2);
  while (!label.empty() && !clock.empty() && width_at(height) > room.width)
    label = shortened(label);
  const int width = width_at(height);
  area_ = place(room, width, height, style.position);

  const Pen pen(style.font, height);
  const std::vector<int> columns = columns_of(clock, pen);
  const int start = clock_start(pen);
  const int lines = clock.empty() ? 1 : 10;
  const PlaneShape shape{width, lines * height};
  std::vector<std::uint8_t> ink(shape.samples());
  std::vector<std::uint8_t> digit_of_column(width);
  for (int digit = 0; digit < lines; ++digit) {
    const Plane line{{width, height}, &ink[shape.samples() / lines * digit], width};
    pen.draw(line, pen.margin(), label);
    std::uint8_t place = 0;
    for (std::size_t i = 0; i < clock.size(); ++i) {
      const int x = start + columns[i];
      pen.draw(line, x, {is_digit(clock[i]) ? static_cast<char>('0' + digit) : clock[i]});
      if (is_digit(clock[i]))
        std::fill_n(&digit_of_column[x], columns[i + 1] - columns[i], ++place);
    }
  }
  buffers_ = {recipe.add_constant(shape, std::move(ink)),
              recipe.add_constant({width, 1}, digit_of_column)};

  const auto colors = samples_of(style.color, canvas);
  const auto blacks = samples_of({}, canvas);
  for (std::size_t i = 0; i < colors.size(); ++i) {
    by_plane_.push_back({{},
                         nullptr,
                         {},
                         height,
                         colors[i],
                         blacks[i],
                         static_cast<int>(std::lround(255 * style.backing))});
  }
}

const ConstPlane* Caption::draw(const Launch& launch, const ConstPlane* planes) const {
  const std::string clock = clock_text(clock_, launch.time);
  for (std::size_t i = 0; i < launch.out.size(); ++i) {
    Lettering text = by_plane_[i];
    text.ink = planes[0];
    text.digit_of_column = planes[1].data;
    for (std::uint8_t* next = text.digits; const char letter : clock) {
      if (is_digit(letter)) *++next = static_cast<std::uint8_t>(letter - '0');
    }
    kernels::letter(launch.stream, part_under(launch.out[i], area_), text);
  }
  return planes + buffers_.size();
}

}  // namespace edgepipe
