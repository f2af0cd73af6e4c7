#include "kernels/composition/copy.hpp"
#include "kernels/geometry/remap.hpp"
#include "kernels/temporal/matching.hpp"
#include "stages/stabilizing/estimate.hpp"
#include "stages/stabilizing/path.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

using kernels::BlockGrid;

void measure_movement(Recipe& recipe, const Picture& input) {
  constexpr int kLongestFineSide = 960;
  const VideoFormat& format = input.format;
  const int shrinking =
      BlockGrid::kCoarser * divide_up(std::max(format.width, format.height), kLongestFineSide);
  const PlaneShape coarse{std::max(format.width / shrinking, BlockGrid::kLeastSide),
                          std::max(format.height / shrinking, BlockGrid::kLeastSide)};
  const PlaneShape fine{BlockGrid::kCoarser * coarse.width, BlockGrid::kCoarser * coarse.height};
  const Picture luma{with_pixels(format, PixelFormat::gray),
                     {with_luma_plane(recipe, input).planes[0]}};
  const Picture large = scaled(recipe, luma, fine.width, fine.height, Scaling::area);
  const Picture small = scaled(recipe, large, coarse.width, coarse.height, Scaling::area);

  const BufferIds writes{
      recipe.add_plane({sizeof(kernels::FineCosts), BlockGrid::kBlocks}, BufferRole::data),
      recipe.add_plane({sizeof(kernels::CoarseCosts), BlockGrid::kBlocks}, BufferRole::kept),
      recipe.add_plane(fine, BufferRole::kept), recipe.add_plane(coarse, BufferRole::kept)};
  const auto run = [](const Launch& launch) {
    kernels::match_blocks(launch.stream, {launch.in[0], launch.in[1]},
                          {launch.out[2], launch.out[3]}, launch.out[1], launch.out[0]);
    kernels::copy(launch.stream, launch.in[0], launch.out[2]);
    kernels::copy(launch.stream, launch.in[1], launch.out[3]);
  };
  recipe.add_step(
      {"match blocks", Access::gather, {large.planes[0], small.planes[0]}, writes, run});
  const MatchedPicture matched{coarse, format.pixel_aspect.value() * format.width / fine.width,
                               1.0 * format.height / fine.height};
  recipe.add_result(
      writes[0], [matched](const ConstPlane& costs) { return estimate_movement(costs, matched); });
}

/// For a plane whose pixels each cover `step` by `step` of the picture's.
kernels::Homography in_pixels(const Movement& movement, const VideoFormat& format, int step) {
  const double widening = format.pixel_aspect.value();
  const double middle_x = format.width / (2.0 * step) - 0.5;
  const double middle_y = format.height / (2.0 * step) - 0.5;
  const auto row = [&](double x, double y, double middle, double shift) {
    return std::array{static_cast<float>(x), static_cast<float>(y),
                      static_cast<float>(middle + shift / step - x * middle_x - y * middle_y)};
  };
  const auto across = row(movement.a, -movement.b / widening, middle_x, movement.dx / widening);
  const auto down = row(movement.b * widening, movement.a, middle_y, movement.dy);
  return {{{across[0], across[1], across[2]}, {down[0], down[1], down[2]}, {0, 0, 1}}};
}

Stage configure_stabilize(const Arguments& arguments) {
  const Timing::Window window{from_seconds(arguments.get<double>("history")),
                              from_seconds(arguments.get<double>("lookahead"))};
  Stage stage = [window, zoom = arguments.get<double>("zoom")](Recipe& recipe,
                                                               const Picture& input) {
    const Picture source = as_one_of(recipe, input, kAnyWorkingFormat);
    const auto run = [=, format = source.format,
                      black = samples_of({}, source.format)](const Launch& launch) {
      const Movement movement =
          zoomed_within(correction_at(launch.time.start, launch.results, window), zoom,
                        format.width * format.pixel_aspect.value(), format.height);
      kernels::PlaneJobs jobs;
      for (std::size_t i = 0; i < launch.out.size(); ++i)
        jobs.of(launch.out[i].channels) = {launch.in[i], launch.out[i]};
      kernels::warp(launch.stream, jobs,
                    {{in_pixels(movement, format, 1), black.front()},
                     {in_pixels(movement, format, 2), black.back()}});
    };
    Picture target = recipe.add_picture(source.format);
    recipe.add_step({"warp", Access::gather, source.planes, target.planes, run});
    return target;
  };
  stage.measure = measure_movement;
  stage.timing.window = window;
  return stage;
}

const StageRegistration kStabilizeStage({
    .name = "stabilize",
    .summary = "Takes the shake out of a video.",
    .details =
        "In one pass, it finds how most of the picture has moved and turned, by up to a "
        "twentieth of its longer side from frame to frame. It follows a pan, and starts anew "
        "at a cut. A thing that covers most of the picture pulls it along. It does not "
        "correct a rolling shutter. It has to come after masks of polygons, which then "
        "move with the picture. Put it before detect.",
    .example = "zoom: 1.15",
    .parameters =
        {
            {"zoom", Number{1, 2}, 1.1,
             "Makes room to move in. Shake beyond that room stays; at 1, black edges show "
             "instead."},
            {"lookahead", Quantity::seconds(0.01, 4), 0.6,
             "How far ahead it looks. Live video is delayed by this much."},
            {"history", Quantity::seconds(0.1, 30), 1.0,
             "How far back. Raise both for a steadier picture."},
        },
    .configure = configure_stabilize,
    .moves_things = always,
});

}  // namespace
}  // namespace edgepipe
