#include "kernels/temporal/motion.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "stages/support/conversion.hpp"
#include "stages/support/event_detector.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/moving_things.hpp"
#include "stages/support/polygons.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

PlaneShape cells_of(const VideoFormat& format) {
  constexpr int kMostCells = 128;
  constexpr int kFewestPixels = 4;  // Their mean has a quarter of the noise.
  const int side =
      std::max(kFewestPixels, divide_up(std::max(format.width, format.height), kMostCells));
  return {divide_up(format.width, side), divide_up(format.height, side)};
}

std::vector<bool> watched_cells(const Arguments& arguments, const PlaneShape& cells) {
  const Polygons zones = arguments.find<Polygons>("zones").value_or(Polygons{});
  std::vector<bool> watched =
      zones.empty() ? std::vector(cells.samples(), true) : touched_cells(zones, cells);
  const std::vector<bool> ignored =
      touched_cells(arguments.find<Polygons>("ignore").value_or(Polygons{}), cells);
  for (std::size_t i = 0; i < watched.size(); ++i) watched[i] = watched[i] && !ignored[i];
  const double share =
      static_cast<double>(std::ranges::count(watched, true)) / static_cast<double>(watched.size());
  if (share == 0)
    throw ArgumentError("ignore", "'ignore' leaves nothing to watch; make it smaller");
  if (share < arguments.get<double>("min_area")) {
    throw ArgumentError(
        "zones",
        fmt::format(
            "only {:.2g} of the picture is watched, so nothing could cover 'min_area'; lower that",
            share));
  }
  return watched;
}

BufferId add_marks(Recipe& recipe, const Picture& picture, float least_change, BufferRole role) {
  const PlaneShape shape = cells_of(picture.format);
  const BufferId cells = recipe.add_plane(shape, BufferRole::data);
  recipe.add_step({"means of cells",
                   Access::gather,
                   {picture.planes[0]},
                   {cells},
                   Filtering{std::make_shared<Filter>(area_means())}});

  BufferIds writes{recipe.add_plane(shape, role)};
  for (const PlaneShape& kept : kernels::motion_memory(shape))
    writes.push_back(recipe.add_plane(kept, BufferRole::kept));
  const kernels::MotionSettings settings{least_change, luma_range(picture.format.range)};
  const auto run = [settings](const Launch& launch) {
    kernels::mark_motion(launch.stream, launch.in[0], launch.out[0],
                         launch.time.start / std::chrono::microseconds(1), settings,
                         launch.out.subspan(1));
  };
  recipe.add_step({"compare with background",
                   Access::gather,
                   {cells},
                   writes,
                   run,
                   /*follows_time=*/true});
  return writes.front();
}

Stage configure_motion(const Arguments& arguments) {
  const double sensitivity = arguments.get<double>("sensitivity");
  const auto least_change = static_cast<float>(40 / (1 + 12 * sensitivity * sensitivity));
  const bool shows_cells = arguments.get<std::string>("show") == "cells";

  return [=](Recipe& recipe, const Picture& input) {
    const Picture measured = with_luma_plane(recipe, input);
    const BufferId marks = add_marks(recipe, measured, least_change,
                                     shows_cells ? BufferRole::pixels : BufferRole::data);
    const PlaneShape cells = recipe.shape_of(marks);
    recipe.add_result(
        marks,
        [watched = watched_cells(arguments, cells), min_area = arguments.get<double>("min_area")](
            const ConstPlane& plane) { return find_moving_things(plane, watched, min_area); });
    if (!shows_cells) return input;
    VideoFormat format = with_pixels(input.format, PixelFormat::gray);
    format.width = cells.width;
    format.height = cells.height;
    return Picture{format, {marks}};
  };
}

const StageRegistration kMotionStage({
    .name = "motion",
    .summary = "Gives events when things move, and passes the picture on.",
    .details = "For a fixed camera. It compares luma, in up to 128 cells across, with a background "
               "that it learns. Changes of light and exposure, and noise, are not motion. "
               "[Events](events.md) go to .jsonl and mqtt:// outputs, and start clips.",
    .example = "zones: [[[0, 0.4], [1, 0.4], [1, 1], [0, 1]]], min_area: 0.01",
    .parameters =
        {
            {"zones", Outlines{}, {}, "Where it looks; everywhere if left out."},
            {"ignore", Outlines{}, {}, "Where it does not: a tree, a screen or a clock."},
            {"sensitivity", Number{0, 1}, 0.5,
             "How faint a thing may be: 40 levels from the background at 0, 10 at 0.5, and 3 at 1. "
             "Noise raises that by itself."},
            {"min_area", Number{0, 1}, 0.002, "The share of the picture that a thing must cover."},
            {"min_duration", Quantity::seconds(0, 60), 0.4,
             "How long it must move. Below 0.25s, a lamp that casts sharp shadows can count."},
            {"cooldown", Quantity::seconds(0.1, 3600), 1.0,
             "An event ends once nothing has moved for this long."},
            {"show", Choice{{"picture", "cells"}}, "picture",
             "cells gives what it sees instead, for tuning: gray where the picture is unlike the "
             "background, and white where it moves."},
        },
    .configure = configure_motion,
    .keeps_places = true,
    .moving_key = "show",
    .gives = Gives::events,
    .make_host_stage = make_event_detector,
});

}  // namespace
}  // namespace edgepipe
