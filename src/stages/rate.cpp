#include "stages/support/layout.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

constexpr double kDay = 24 * 3600;

Stage configure_rate(const Arguments& arguments) {
  std::optional fps = arguments.find<double>("fps");
  const double speed = arguments.get<double>("speed");
  if (const std::optional every = arguments.find<double>("every")) {
    if (fps) throw ArgumentError("every", "give either 'fps' or 'every'");
    fps = 1 / *every;
  }
  if (!fps && speed == 1) throw ArgumentError("fps", "rate needs 'fps', 'every' or 'speed'");

  Stage stage = [fps](Recipe& recipe, const Inputs& inputs) {
    Picture picture = picture_or_no_signal(recipe, inputs.front());
    if (fps) picture.format.frame_rate = as_frame_rate(*fps);
    return picture;
  };
  if (fps && speed == 1) {
    stage.timing.steady_rate = as_frame_rate(*fps).value();
  } else {
    stage.timing.own_clock = {fps, /*timeout=*/std::chrono::seconds(5), speed};
  }
  return stage;
}

const StageRegistration kRateStage({
    .name = "rate",
    .summary = "Changes the frame rate, or makes a time-lapse.",
    .details = "Each frame has the picture that the input shows at its time, so pictures are left "
               "out or repeated, and never blended. At speed 1, the video keeps its length and its "
               "sound. At any other it has no sound, and a camera that is down shows as such.",
    .example = "fps: 10",
    .parameters =
        {
            {"fps",
             Number{1 / kDay, 480},
             {},
             "Of the result. With a speed, the input's if left out."},
            {"every",
             Quantity::seconds(0.01, kDay),
             {},
             "In place of that: the time between frames."},
            {"speed", Number{0.01, 1e6}, 1.0,
             "How many seconds of the input go into one of the result."},
        },
    .configure = configure_rate,
    .keeps_places = true,
    .file_keys = {"speed"},
});

}  // namespace
}  // namespace edgepipe
