#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

constexpr int kUsualWidth = 1920;
constexpr double kUsualShape = 16.0 / 9;

int even(double pixels) { return 2 * static_cast<int>(std::lround(pixels / 2)); }

/// As [x, y, width, height], in fractions of the result.
Rows grid(int count, int columns) {
  const int rows = divide_up(count, columns);
  Rows places;
  for (int i = 0; i < count; ++i) {
    const int row = i / columns;
    places.push_back({1.0 * (i % columns) / columns, 1.0 * row / rows, 1.0 / columns, 1.0 / rows});
  }
  return places;
}

/// The others line up along the bottom of the first, from the right.
Rows picture_in_picture(int count) {
  constexpr double kGap = 0.02;
  const double side = std::min(0.25, (1 - kGap) / std::max(1, count - 1) - kGap / 2);
  Rows places{{0, 0, 1, 1}};
  for (int i = 1; i < count; ++i)
    places.push_back({1 - kGap / 2 - i * (side + kGap / 2), 1 - kGap - side, side, side});
  return places;
}

class Mosaic {
 public:
  explicit Mosaic(Arguments arguments) : arguments_(std::move(arguments)) {}

  Picture operator()(Recipe& recipe, const Inputs& inputs) const {
    const auto [places, shape] = lay_out(static_cast<int>(inputs.size()));
    const VideoFormat canvas = canvas_of(shape, inputs.front().picture.format.frame_rate);
    std::vector<Layer> layers;
    layers.reserve(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i)
      layers.push_back(tile(recipe, canvas, in_pixels(places[i], canvas), inputs[i]));
    return composed(recipe, canvas, arguments_.color("color"), layers);
  }

 private:
  /// The places, and the width over the height at which each is of the usual shape.
  std::pair<Rows, double> lay_out(int count) const {
    if (const std::optional places = arguments_.find<Rows>("tiles")) {
      if (std::ssize(*places) == count) return {*places, kUsualShape};
      throw ArgumentError("tiles",
                          fmt::format("there are {} tiles for {} inputs", places->size(), count));
    }
    if (arguments_.get<std::string>("layout") == "pip")
      return {picture_in_picture(count), kUsualShape};
    const int columns =
        arguments_.find<int>("columns").value_or(static_cast<int>(std::ceil(std::sqrt(count))));
    return {grid(count, columns), kUsualShape * columns / divide_up(count, columns)};
  }

  /// It depends on no picture, so it stays the same while cameras come and go.
  VideoFormat canvas_of(double shape, Fraction rate) const {
    const auto side = [](double pixels) { return std::clamp(even(pixels), 2, kMaxPictureSide); };
    const std::optional<int> given_height = arguments_.find<int>("height");
    const int width = arguments_.find<int>("width").value_or(
        side(given_height ? *given_height * shape : kUsualWidth * std::min(1.0, shape)));
    const int height = given_height.value_or(side(width / shape));
    return {.width = width,
            .height = height,
            .matrix = customary_matrix(height),
            .range = ColorRange::limited,
            .frame_rate = rate};
  }

  static Rectangle in_pixels(const std::vector<double>& place, const VideoFormat& canvas) {
    const auto edge = [](double fraction, int side) {
      return fraction > 1 - 1e-9 ? side : std::min(side, even(fraction * side));
    };
    const int x = edge(place[0], canvas.width);
    const int y = edge(place[1], canvas.height);
    const Rectangle room{x, y, edge(place[0] + place[2], canvas.width) - x,
                         edge(place[1] + place[3], canvas.height) - y};
    if (std::max(place[0] + place[2], place[1] + place[3]) > 1.001)
      throw ArgumentError("tiles", "a tile reaches past the edge; each is [x, y, width, height]");
    if (room.width > 0 && room.height > 0) return room;
    throw ArgumentError(
        "width", fmt::format("at {}x{}, a tile would have no pixels", canvas.width, canvas.height));
  }

  Layer tile(Recipe& recipe, const VideoFormat& canvas, const Rectangle& room,
             const Input& input) const {
    if (input.picture.planes.empty()) return no_signal(recipe, canvas, room, input.name);
    const VideoFormat& format = input.picture.format;
    const auto [taken, placed] =
        fit_into(format, room, arguments_.get<Fit>("fit"), format.pixel_aspect.value());
    const Picture part =
        cropped(recipe, as_one_of(recipe, input.picture, kAnyWorkingFormat), taken);
    Layer layer{placed,
                conformed(recipe, part, with_size(canvas, placed.width, placed.height)).planes};
    if (arguments_.get<bool>("labels")) {
      layer.captions.emplace_back(
          recipe, canvas, placed,
          CaptionStyle{.label = input.name, .position = Corner::bottom_left, .size = 0.07});
    }
    return layer;
  }

  Arguments arguments_;
};

Stage configure_mosaic(const Arguments& arguments) {
  const bool has_tiles = arguments.find<Rows>("tiles").has_value();
  const bool is_pip = arguments.get<std::string>("layout") == "pip";
  if (has_tiles && is_pip) throw ArgumentError("tiles", "give either 'tiles' or a 'layout'");
  if (arguments.find<int>("columns") && (has_tiles || is_pip))
    throw ArgumentError("columns", "'columns' is for the grid, and not for 'tiles' or pip");
  Stage stage = Mosaic(arguments);
  stage.timing.own_clock = own_clock_of(arguments);
  return stage;
}

constexpr int kMaxTiles = 64;

const StageRegistration kMosaicStage({
    .name = "mosaic",
    .summary = "Shows several pictures side by side, or one in another.",
    .details = "Takes up to 64 inputs, and every source if it names none; see [several "
               "sources](pipelines.md#several-sources). Gives limited-range nv12, and ignores "
               "alpha; `blend` lays a logo over it. A dead camera's "
               "tile is dark red, and says so.",
    .example = "input: [door, yard], layout: pip",
    .parameters = joined<Parameter>(
        {{"layout", Choice{{"grid", "pip"}}, "grid",
          "With pip the first fills the picture, and the others are small."},
         {"columns", Integer{1, kMaxTiles}, {}, "Of the grid. If left out, it is about square."},
         {"tiles",
          Tuples{"rectangles [x, y, width, height], in fractions of the result",
                 {1, kMaxTiles},
                 4,
                 {0, 1}},
          {},
          "In place of a layout: one for each input, the later on top."},
         {"width",
          Integer{2, kMaxPictureSide},
          {},
          "Of the result. If both sides are left out, the longer is 1920."},
         {"height",
          Integer{2, kMaxPictureSide},
          {},
          "A side that is left out gives tiles of 16:9."},
         {"fit", Choice::of<Fit>(), "letterbox", "For a picture that is not of its tile's shape."},
         {"labels", Flag{}, false, "Writes each input's name on its tile."},
         {"color", Color{}, "black", "Of the background."}},
        clock_parameters()),
    .configure = configure_mosaic,
    .inputs = {1, kMaxTiles},
    .has_first_inputs_size = false,
    .moves_things = always,
});

}  // namespace
}  // namespace edgepipe
