#include <atomic>

#include <fmt/core.h>

#include "base/log.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/polygons.hpp"
#include "stages/support/sketch.hpp"
#include "stages/support/stage.hpp"
#include "stages/tracking/hidden_areas.hpp"

namespace edgepipe {
namespace {

/// A face that has many more across it can be recognised.
constexpr int kMostBlocksAcross = 10;

/// The planes may be smaller than the format says.
BufferIds add_block_means(Recipe& recipe, const Picture& source, int block) {
  const int columns = divide_up(source.format.width, block);
  const int rows = divide_up(source.format.height, block);
  // Chroma gets as many blocks as luma, so that each has one colour.
  std::vector<PlaneShape> blocks = plane_shapes(source.format);
  for (PlaneShape& shape : blocks) shape = {columns, rows, shape.channels};
  return add_filter(recipe, "means of blocks", source.planes, blocks, area_means());
}

/// Tells why whole frames are hidden.
class HidingLog {
 public:
  explicit HidingLog(std::string detector) : detector_(std::move(detector)) {}

  void note(Doubt doubt) {
    if (doubt == Doubt::not_begun) {
      if (has_waited_.exchange(true)) return;
      return log::note(fmt::format("frames are hidden whole until '{}' has looked", detector_));
    }
    std::string cause =
        "looks too seldom or too late; if that goes on, raise the mask's 'lookahead'";
    if (doubt == Doubt::failure) cause = "has failed";
    if (doubt == Doubt::crowd)
      cause = fmt::format("finds over {} objects", HidingRules::kMostObjects);
    cause = fmt::format("frames are hidden whole, since '{}' {}", detector_, cause);
    if (alarm.raise(cause)) log::warning(cause);
  }

  Alarm alarm;

 private:
  std::string detector_;
  std::atomic<bool> has_waited_ = false;
};

/// Makes two masks: of all the areas to hide, and of those that are larger than `large`.
class ObjectMasks {
 public:
  ObjectMasks(const VideoFormat& picture, HidingRules rules, int large,
              std::shared_ptr<HidingLog> log)
      : picture_(picture), rules_(rules), large_(large), log_(std::move(log)) {}

  void operator()(const Launch& launch) const {
    std::variant known = areas_to_hide(launch.results, launch.time.start, rules_);
    if (const Doubt* doubt = std::get_if<Doubt>(&known)) {
      if (launch.queue != nullptr) log_->note(*doubt);
      known = std::vector{Bounds{0, 0, 1, 1}};
    }
    std::vector<kernels::Corners> areas;
    for (const Bounds& area : std::get<0>(known)) areas.push_back(corners_of(area, picture_));
    kernels::mask_areas(launch.stream, launch.out[0], areas);
    if (launch.out.size() == 1) return;
    std::erase_if(areas, [this](const kernels::Corners& area) {
      return std::max(area.right - area.left, area.bottom - area.top) <= large_;
    });
    kernels::mask_areas(launch.stream, launch.out[1], areas);
  }

 private:
  VideoFormat picture_;
  HidingRules rules_;
  int large_;
  std::shared_ptr<HidingLog> log_;
};

struct Hide {
  Mask mask;
  Color::Rgb color;
  HidingRules rules;
  std::shared_ptr<HidingLog> log;

  Picture operator()(Recipe& recipe, const Picture& input) const {
    if (!mask.hides_objects && mask.block == 0)
      return fill_polygons(recipe, input, mask.polygons, color);
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const VideoFormat& format = source.format;
    const BufferIds cover = mask.block == 0 ? add_plain_cover(recipe, format, color)
                                            : add_block_means(recipe, source, mask.block);
    if (!mask.hides_objects)
      return covered(recipe, source, add_block_mask(recipe, format, mask.polygons), cover);

    const int coarse = divide_up(std::max(format.width, format.height), kMostBlocksAcross);
    BufferIds masks{recipe.add_plane(block_mask_shape(format), BufferRole::data)};
    if (mask.block > 0 && coarse > mask.block)
      masks.push_back(recipe.add_plane(block_mask_shape(format), BufferRole::data));
    recipe.add_step({"mark objects",
                     Access::stream,
                     {},
                     masks,
                     ObjectMasks(format, rules, kMostBlocksAcross * mask.block, log)});
    Picture hidden = covered(recipe, source, masks[0], cover);
    if (masks.size() == 1) return hidden;
    return covered(recipe, hidden, masks[1], add_block_means(recipe, {format, cover}, coarse));
  }
};

Stage configure_mask(const Arguments& arguments) {
  const std::optional polygons = arguments.find<Polygons>("polygons");
  const std::string detector = arguments.find<std::string>("objects").value_or("");
  const bool hides_objects = !detector.empty();
  if (polygons.has_value() == hides_objects) {
    throw ArgumentError(
        "objects", hides_objects ? "give either 'polygons' or 'objects'; for both, use two masks"
                                 : "stage mask needs 'polygons', or 'objects' with the name of "
                                   "the stage that finds them");
  }
  const bool fills = arguments.get<std::string>("method") == "fill";
  const Mask mask{polygons.value_or(Polygons{}),
                  fills ? 0 : arguments.get<int>("block"),
                  hides_objects ? "" : "polygons",
                  {"method", "block"},
                  hides_objects};
  const Duration lookahead = from_seconds(arguments.get<double>("lookahead"));
  const auto log = std::make_shared<HidingLog>(detector);
  Stage stage =
      Hide{mask, arguments.color("color"), {arguments.get<double>("margin"), lookahead}, log};
  stage.mask = mask;
  if (!hides_objects) return stage;
  stage.alarm = {log, &log->alarm};
  stage.takes = takes_from_key(arguments, Gives::objects);
  stage.takes->as_detected = true;
  stage.timing.window = {from_seconds(arguments.get<double>("hold")), lookahead};
  return stage;
}

const StageRegistration kMaskStage({
    .name = "mask",
    .summary = "Hides polygons or objects, in one branch.",
    .details =
        "Acts on every plane, and replaces each 2x2 block of pixels that a polygon touches. To "
        "hide something from every output and snapshot, use [privacy](pipelines.md#privacy) on the "
        "source instead. Pixelation still shows what moves behind it. "
        "With `objects`, it hides the whole picture [whenever it cannot tell](detection.md#mask) "
        "where they are.",
    .example = "polygons: [[[0.6, 0], [1, 0], [1, 0.5]]], method: pixelate",
    .parameters =
        {
            {"polygons", Outlines{}, {}, "In fractions of the picture."},
            {"objects", Text{256}, {}, "In place of those: the stage that finds what to hide."},
            {"method", Choice{{"fill", "pixelate"}}, "fill",
             "pixelate shows the mean of each block."},
            {"color", Color{}, "black", "For fill."},
            {"block", Integer{2, 512}, 32,
             "For pixelate: about how many pixels a block is across."},
            {"margin", Number{0, 4}, 0.3,
             "For objects: what is added on each side, in sizes of the box."},
            {"hold", Quantity::seconds(0, 10), 1.0,
             "How long one stays hidden after it was last found."},
            {"lookahead", Quantity::seconds(0.01, 4), 0.4,
             "How long it is hidden before it is found. Live video is delayed by this much."},
        },
    .configure = configure_mask,
    .keeps_places = true,
    .moving_key = "method",
});

}  // namespace
}  // namespace edgepipe
