
#include "stages/support/lens.hpp"
#include "stages/support/stage.hpp"
#include "stages/support/warping.hpp"

namespace edgepipe {
namespace {

Stage configure_undistort(const Arguments& arguments) {
  std::optional<Calibration> from_file;
  const std::optional<double> degrees = arguments.find<double>("field_of_view");
  const std::optional<LensModel> model = arguments.find<LensModel>("model");
  if (const std::optional file = arguments.find<std::string>("calibration")) {
    from_file = Calibration::read(*file, model, arguments.find<std::string>("camera"));
  } else if (!degrees) {
    if (arguments.get<bool>("optional"))
      return [](Recipe& /*recipe*/, const Picture& input) { return input; };
    throw ArgumentError("calibration",
                        "undistort needs a 'calibration' file, or else the lens's 'field_of_view'");
  } else if (model == LensModel::pinhole) {
    throw ArgumentError(
        "model",
        "'field_of_view' describes a fisheye lens; a pinhole lens needs a 'calibration' file");
  }

  return [=, view = arguments.get<View>("view"), border = arguments.color("color")](
             Recipe& recipe, const Picture& input) {
    const int width = input.format.width;
    const int height = input.format.height;
    const Calibration calibration =
        from_file ? *from_file : Calibration::of_field_of_view(degrees.value_or(0), width, height);
    const Lens lens(calibration, width, height);
    const Intrinsics corrected = lens.intrinsics(view);
    recipe.add_fixed_result(Projection{std::string(name_of(calibration.model)), width, height,
                                       corrected.fx, corrected.fy, corrected.cx, corrected.cy});
    return remapped(
        recipe, input, [&](kernels::Point pixel) { return lens.source_of(pixel, corrected); },
        border);
  };
}

const StageRegistration kUndistortStage({
    .name = "undistort",
    .summary = "Straightens the lines that a lens has bent.",
    .details = "Acts on every plane, like OpenCV's initUndistortRectifyMap and remap. A "
               "calibration is scaled to the picture, and refused if that has another shape; see "
               "[lens files](calibration.md#lens-files). The new fx, fy, cx and cy are shown by "
               "`check`, and given in the report and to a .jsonl output.",
    .example = "field_of_view: 110, view: crop",
    .parameters =
        {
            {"calibration", Path{}, {}, "As OpenCV, ROS or Kalibr saves it."},
            {"field_of_view",
             Number{10, 220},
             {},
             "Without a calibration: takes the lens for an ideal fisheye that sees this many "
             "degrees from side to side."},
            {"view", Choice::of<View>(), "calibrated",
             "calibrated is the file's projection, or else its camera matrix. crop zooms until "
             "nothing is blank, and all until nothing is cut off, up to 76 degrees from the axis."},
            {"model", Choice::of<LensModel>(), {}, "For a file that does not name its own."},
            {"camera",
             Text{100},
             {},
             "In a file of several cameras, the name of one, such as cam1."},
            border_color_parameter(),
            {"optional", Flag{}, false,
             "Without a calibration or a field of view, leaves the picture as it is."},
        },
    .configure = configure_undistort,
    .gives = Gives::measurements,
    .moves_things = always,
});

}  // namespace
}  // namespace edgepipe
