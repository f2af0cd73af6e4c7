#include "stages/support/sketch.hpp"

#include <cmath>

#include "base/text.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

using kernels::Mark;

kernels::Corners short_corners(double left, double top, double right, double bottom) {
  const auto place = [](double exact) { return static_cast<std::int16_t>(std::lround(exact)); };
  return {place(left), place(top), place(right), place(bottom)};
}

}  // namespace

kernels::Corners corners_of(const Bounds& bounds, const VideoFormat& picture) {
  constexpr double kRoundingError = 1e-6;
  const auto [left, top, right, bottom] = bounds.clipped();
  return short_corners(std::floor(left * picture.width + kRoundingError),
                       std::floor(top * picture.height + kRoundingError),
                       std::ceil(right * picture.width - kRoundingError),
                       std::ceil(bottom * picture.height - kRoundingError));
}

kernels::Samples Sketch::pixel_of(const Color::Rgb& color) const {
  const std::vector<kernels::Samples> planes = samples_of(color, picture_);
  if (is_rgb(picture_.pixels)) return planes[0];
  return {planes[0].channels[0], planes[1].channels[0], planes[1].channels[1]};
}

void Sketch::box(const kernels::Corners& corners, const Color::Rgb& color) {
  // On even pixels, so that its colour does not bleed.
  const int left = corners.left / 2 * 2;
  const int top = corners.top / 2 * 2;
  const int right = round_up(corners.right, 2);
  const int bottom = round_up(corners.bottom, 2);
  const int side = thickness();
  const kernels::Samples pixel = pixel_of(color);
  for (const kernels::Corners& edge : {short_corners(left, top, right, top + side),
                                       short_corners(left, bottom - side, right, bottom),
                                       short_corners(left, top, left + side, bottom),
                                       short_corners(right - side, top, right, bottom)})
    shapes_.push_back({edge, pixel});
}

void Sketch::line(Point from, Point to, const Color::Rgb& color) {
  shapes_.push_back({short_corners(from.x, from.y, to.x, to.y), pixel_of(color), Mark::Shape::line,
                     static_cast<std::uint16_t>(thickness())});
}

void Sketch::label(const std::string& name, const std::string& figures, Point corner,
                   const Color::Rgb& strip) {
  const Pen& pen = words_.pen();
  const int overhang = words_.overhang();
  // Figures change with every frame, and their few characters do not.
  std::vector<WordCache::Place> shown{words_.place_of(name)};
  for (const char letter : figures) shown.push_back(words_.place_of({letter}));
  int width = 2 * pen.margin();
  for (const WordCache::Place& word : shown) width += std::max(word.width - 2 * overhang, 0);
  width = round_up(width, 2);
  const auto within = [](double place, int room) {
    return std::clamp(static_cast<int>(place), 0, std::max(room, 0)) / 2 * 2;
  };
  int x = within(corner.x, picture_.width - width);
  const int top = within(corner.y - pen.height(), picture_.height - pen.height());
  labels_.push_back({short_corners(x, top, x + width, top + pen.height()), pixel_of(strip)});
  x += pen.margin() - overhang;
  const kernels::Samples black = pixel_of({});
  for (const auto& [column, ink_width] : shown) {
    if (x >= picture_.width) break;
    labels_.push_back({short_corners(x, top, x + ink_width, top + pen.height()), black,
                       Mark::Shape::glyph, static_cast<std::uint16_t>(column)});
    x += std::max(ink_width - 2 * overhang, 0);
  }
}

std::vector<Mark> Sketch::marks() const { return joined(shapes_, labels_); }

}  // namespace edgepipe
