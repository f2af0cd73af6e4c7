#include <cmath>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "kernels/composition/copy.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/sketch.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

constexpr std::array<Color::Rgb, 7> kObjectColors{{{80, 220, 100},
                                                   {90, 190, 255},
                                                   {255, 160, 60},
                                                   {240, 130, 240},
                                                   {90, 235, 220},
                                                   {255, 140, 150},
                                                   {185, 170, 255}}};
constexpr Color::Rgb kFigureColor{255, 225, 60};
constexpr Color::Rgb kOngoingColor{255, 90, 80};

/// What is drawn on the frames of one plan.
class Drawing {
 public:
  Drawing(const VideoFormat& picture, std::shared_ptr<WordCache> words, std::vector<Figure> figures,
          bool has_labels)
      : picture_(picture),
        words_(std::move(words)),
        figures_(std::move(figures)),
        has_labels_(has_labels) {}

  void operator()(const Launch& launch) const {
    words_->begin_frame(launch.stream, launch.out.back());
    Sketch sketch(picture_, *words_);
    for (const Figure& figure : figures_) {
      const Result* result = find_named(launch.results, figure.name);
      const Activity activity = result != nullptr ? std::get<Activity>(result->value) : Activity{};
      figure.line.empty() ? add_zones(sketch, figure, activity)
                          : add_line(sketch, figure, activity);
    }
    for (const Result& result : launch.results) {
      const auto* objects = std::get_if<Objects>(&result.value);
      if (objects == nullptr || result.is_stale_after(launch.time.start - result.time.start))
        continue;
      for (const Object& object : *objects) add_object(sketch, object);
    }
    for (std::size_t i = 0; i < launch.in.size(); ++i)
      kernels::copy_in_strips(launch.stream, launch.in[i], launch.out[i]);
    kernels::paint_marks(
        launch.stream,
        {launch.out[0], launch.in.size() > 1 ? launch.out[1] : Plane{}, launch.out.back()},
        sketch.marks());
  }

 private:
  Sketch::Point in_pixels(const std::vector<double>& point) const {
    return {point[0] * picture_.width, point[1] * picture_.height};
  }

  void add_object(Sketch& sketch, const Object& object) const {
    const std::uint64_t kind = object.id != 0 ? object.id : Digest().add(object.label).value();
    const Color::Rgb& color = kObjectColors.at(kind % kObjectColors.size());
    const kernels::Corners corners = corners_of(object.bounds, picture_);
    sketch.box(corners, color);
    if (!has_labels_) return;
    sketch.label(object.label,
                 object.id != 0 ? fmt::format(" #{}", object.id)
                                : fmt::format(" {:.0f}%", 100 * object.score),
                 {static_cast<double>(corners.left), static_cast<double>(corners.top)}, color);
  }

  /// With an arrow that points forward.
  void add_line(Sketch& sketch, const Figure& figure, const Activity& activity) const {
    const Sketch::Point from = in_pixels(figure.line[0]);
    const Sketch::Point to = in_pixels(figure.line[1]);
    const double dx = to.x - from.x;
    const double dy = to.y - from.y;
    const double unit = words_->pen().height() / std::sqrt(dx * dx + dy * dy);
    const auto at = [&](double along, double forward) {
      return Sketch::Point{(from.x + to.x) / 2 + unit * (along * dx - forward * dy),
                           (from.y + to.y) / 2 + unit * (along * dy + forward * dx)};
    };
    sketch.line(from, to, kFigureColor);
    for (const Sketch::Point tail : {at(0, 0), at(-0.35, 0.8), at(0.35, 0.8)})
      sketch.line(tail, at(0, 1.2), kFigureColor);
    sketch.label(figure.name, fmt::format(": {} forward, {} back", activity.forward, activity.back),
                 from, kFigureColor);
  }

  void add_zones(Sketch& sketch, const Figure& figure, const Activity& activity) const {
    const Color::Rgb& color = activity.is_ongoing ? kOngoingColor : kFigureColor;
    for (const Rows& zone : figure.zones) {
      for (std::size_t i = 0; i < zone.size(); ++i)
        sketch.line(in_pixels(zone[i]), in_pixels(zone[(i + 1) % zone.size()]), color);
      sketch.label(figure.name, "", in_pixels(zone[0]), color);
    }
  }

  VideoFormat picture_;
  std::shared_ptr<WordCache> words_;
  std::vector<Figure> figures_;
  bool has_labels_;
};

Stage configure_draw(const Arguments& arguments) {
  Stage stage = [size = arguments.get<double>("size"), has_labels = arguments.get<bool>("labels"),
                 font = read_font(arguments)](Recipe& recipe, const Inputs& inputs) {
    const Picture source = as_one_of(recipe, inputs.front().picture, kAnyWorkingFormat);
    const int height = 2 * static_cast<int>(std::lround(size * source.format.height / 2));
    const auto words = std::make_shared<WordCache>(
        Pen(font, std::clamp(height, Pen::kLeastHeight + 4, WordCache::kMostHeight)));
    Picture target = recipe.add_picture(source.format);
    recipe.add_step({"draw", Access::stream, source.planes,
                     joined(target.planes, {recipe.add_plane(words->shape(), BufferRole::kept)}),
                     Drawing(source.format, words, inputs.front().figures, has_labels)});
    return target;
  };
  stage.takes = takes_from_key(arguments, Gives::objects);
  stage.takes->with_figures = true;
  return stage;
}

const StageRegistration kDrawStage({
    .name = "draw",
    .summary = "Draws objects, with the lines and zones of earlier stages.",
    .details = "A box has its class, and its id or else its score. A line has its counts, and an "
               "arrow that points forward. A zone is red during an event.",
    .example = "",
    .parameters =
        {
            objects_parameter(),
            font_parameter(),
            {"labels", Flag{}, true, "Whether boxes have their class, id or score."},
            {"size", Number{0.005, 0.25}, 0.035,
             "A label's height, as a fraction of the picture's; from 16 to 256 pixels."},
        },
    .configure = configure_draw,
    .keeps_places = true,
    .example_after = {"detect", "track"},
});

}  // namespace
}  // namespace edgepipe
