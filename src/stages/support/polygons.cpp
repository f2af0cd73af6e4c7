#include "stages/support/polygons.hpp"

#include <cmath>

#include "kernels/composition/paint.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"

namespace edgepipe {
namespace {

/// In blocks. An edge that lies on a block's side, give or take rounding, does not touch it.
constexpr double kTouch = 1e-6;

/// A bit for each 2x2 block.
class BlockMask {
 public:
  explicit BlockMask(const VideoFormat& format)
      : width_(format.width / 2.0),
        height_(format.height / 2.0),
        shape_(block_mask_shape(format)),
        bits_(shape_.samples()) {}

  void add(const Rows& polygon) {
    for (int row = 0; row < shape_.height; ++row) add_row(polygon, row);
  }

  bool has(int x, int y) const { return (bits_[y * shape_.width + x / 8] >> x % 8 & 1U) != 0; }

  BufferId add_to(Recipe& recipe) const { return recipe.add_constant(shape_, bits_); }

 private:
  /// A block is touched if an edge goes through it, or else if its centre line is inside. Where a
  /// polygon overlaps itself, that counts as inside.
  void add_row(const Rows& polygon, int row) {
    std::vector<std::pair<double, int>> crossings;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      const std::vector<double>& next = polygon[(i + 1) % polygon.size()];
      const double x0 = polygon[i][0] * width_;
      const double x1 = next[0] * width_;
      const double y0 = polygon[i][1] * height_ - row;
      const double y1 = next[1] * height_ - row;
      if (std::max(y0, y1) <= kTouch || std::min(y0, y1) >= 1 - kTouch) continue;
      const auto x_at = [&](double y) { return x0 + (x1 - x0) * (y - y0) / (y1 - y0); };
      const double entry = y0 == y1 ? x0 : x_at(std::clamp(y0, 0.0, 1.0));
      const double exit = y0 == y1 ? x1 : x_at(std::clamp(y1, 0.0, 1.0));
      set(row, std::min(entry, exit), std::max(entry, exit));
      if ((y0 < 0.5) != (y1 < 0.5)) crossings.emplace_back(x_at(0.5), y0 < y1 ? 1 : -1);
    }
    std::ranges::sort(crossings);
    int winding = 0;
    for (std::size_t i = 1; i < crossings.size(); ++i) {
      winding += crossings[i - 1].second;
      if (winding != 0) set(row, crossings[i - 1].first, crossings[i].first);
    }
  }

  void set(int row, double from, double to) {
    const int end = std::min(static_cast<int>(std::ceil(to - kTouch)), 8 * shape_.width);
    std::uint8_t* bytes = &bits_[static_cast<std::size_t>(row) * shape_.width];
    for (int x = static_cast<int>(from + kTouch); x < end; ++x) bytes[x / 8] |= 1U << x % 8;
  }

  double width_;
  double height_;
  PlaneShape shape_;
  std::vector<std::uint8_t> bits_;
};

}  // namespace

std::vector<bool> touched_cells(const Polygons& polygons, const PlaneShape& grid) {
  BlockMask mask({.width = 2 * grid.width, .height = 2 * grid.height});
  for (const Rows& polygon : polygons) mask.add(polygon);
  std::vector<bool> touched;
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) touched.push_back(mask.has(x, y));
  }
  return touched;
}

PlaneShape block_mask_shape(const VideoFormat& format) {
  return {divide_up(format.width, 16), divide_up(format.height, 2)};
}

BufferId add_block_mask(Recipe& recipe, const VideoFormat& format, const Polygons& polygons) {
  BlockMask mask(format);
  for (const Rows& polygon : polygons) mask.add(polygon);
  return mask.add_to(recipe);
}

Picture covered(Recipe& recipe, const Picture& picture, BufferId mask, const BufferIds& cover) {
  const auto run = [](const FilterLaunch& launch) {
    const auto hiding = [](std::span<const ConstPlane> extras) {
      return extras.empty() ? kernels::Hiding{} : kernels::Hiding{extras[0], extras[1]};
    };
    kernels::hide(launch.stream, launch.jobs,
                  {hiding(launch.extras.main), hiding(launch.extras.chroma)});
  };
  return filtered(recipe, "hide", picture, picture.format, {.run = run, .access = Access::stream},
                  [&](std::size_t plane) { return FilterBuffers{{mask, cover[plane]}}; });
}

BufferIds add_plain_cover(Recipe& recipe, const VideoFormat& format, const Color::Rgb& color) {
  const std::vector<kernels::Samples> samples = samples_of(color, format);
  BufferIds cover;
  for (const PlaneShape& shape : plane_shapes(format)) {
    const std::uint8_t* pixel = samples[cover.size()].channels;
    cover.push_back(recipe.add_constant({1, 1, shape.channels}, {pixel, pixel + shape.channels}));
  }
  return cover;
}

Picture fill_polygons(Recipe& recipe, const Picture& picture, const Polygons& polygons,
                      const Color::Rgb& color) {
  if (polygons.empty()) return picture;
  if (picture.format.pixels == PixelFormat::gray16 && color == Color::Rgb{}) {
    // The kernel takes it for chroma, whose mask has a bit for each pixel.
    const VideoFormat twice{.width = 2 * picture.format.width, .height = 2 * picture.format.height};
    return covered(recipe, picture, add_block_mask(recipe, twice, polygons),
                   {recipe.add_constant({1, 1, 2}, {0, 0})});
  }
  const Picture source = as_one_of(recipe, picture, kAnyWorkingFormat);
  const BufferIds cover = add_plain_cover(recipe, source.format, color);
  return covered(recipe, source, add_block_mask(recipe, source.format, polygons), cover);
}

}  // namespace edgepipe
