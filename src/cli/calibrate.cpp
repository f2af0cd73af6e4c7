#include <algorithm>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "calibrate/camera_info.hpp"
#include "calibrate/collection.hpp"
#include "calibrate/review.hpp"
#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "cli/standard_output.hpp"
#include "runtime/run_files.hpp"

namespace edgepipe::cli {
namespace {

/// ROS goes by the extension. It also keeps "-o *.jpg" from replacing the first picture.
void check_lens_file_name(const std::filesystem::path& file) {
  if (file.extension() != ".yaml" && file.extension() != ".yml")
    throw UsageError("-o", "the lens file's name must end in .yaml or .yml");
}

RunFiles::Paths files_of(const std::vector<calibrate::Input>& inputs) {
  RunFiles::Paths files;
  for (const calibrate::Input& input : inputs) files.push_back(input.source().path);
  return files;
}

/// A miscounted board explains any failure better than the fit can.
calibrate::ReviewedFit fit_to(const calibrate::Collection& collection, LensModel model) {
  try {
    const calibrate::ReviewedFit result = calibrate::fit_and_review(collection.set, model);
    if (collection.doubt) log::warning(*collection.doubt);
    return result;
  } catch (const Error&) {
    if (collection.doubt) throw Error(*collection.doubt);
    throw;
  }
}

std::string describe_fit(const calibrate::ReviewedFit& result, const std::string& file) {
  const auto& [set, fit, tilt, advice] = result;
  const Intrinsics& camera = fit.calibration.camera;
  const auto worst = std::ranges::max_element(fit.views, {}, &calibrate::FittedView::error);
  std::string text =
      fmt::format("Calibrated a {} lens at {} from {} views\n", name_of(fit.calibration.model),
                  calibrate::size_text(set.picture), set.count());
  const auto line = [&](const char* label, const std::string& value) {
    text += fmt::format("  {:<19} {}\n", label, printable(value));
  };
  line("reprojection error", fmt::format("{:.2f} pixels RMS; at worst {:.2f}, in {}", fit.error,
                                         worst->error, set.views[worst - fit.views.begin()].label));
  line("focal length", fmt::format("fx {:.1f}, fy {:.1f} pixels, give or take {:.1f}%", camera.fx,
                                   camera.fy, std::max(0.1, 100 * fit.focal_uncertainty)));
  line("centre", fmt::format("cx {:.1f}, cy {:.1f}", camera.cx, camera.cy));
  line("views", fmt::format("cover {:.0f}% of the picture, and differ by up to {:.0f} degrees",
                            100 * set.coverage(), tilt));
  line("file", file);
  for (const std::string& each : advice) line("advice", each);
  return text;
}

}  // namespace

int run_calibrate(const CalibrateArguments& arguments) {
  const cv::Size board = calibrate::parse_board(arguments.board);
  check_name(arguments.camera_name, "--name");
  check_lens_file_name(arguments.output);
  const std::vector inputs = calibrate::find_inputs(arguments.inputs, arguments.settings);
  RunFiles files({arguments.output}, files_of(inputs), arguments.overwrite);

  std::FILE* out = take_standard_output();
  catch_stop_signals();
  std::stop_source stop;
  const std::shared_future work =
      std::async(std::launch::async, [&] {
        const calibrate::Collection collection =
            calibrate::collect_views(inputs, board, arguments.views, stop.get_token());
        return std::pair(fit_to(collection, named<LensModel>(arguments.model)),
                         collection.was_cut_short);
      }).share();
  wait_heeding_signals([&] { return work.wait_for(kTick) == std::future_status::ready; },
                       [&](Duration /*waited*/) { stop.request_stop(); });
  try {
    work.get();
  } catch (const Error& error) {
    if (!stop.stop_requested()) throw;
    log::error(fmt::format("stopped too early: {}", error.what()));
    return interrupted_status();
  }
  const auto& [result, was_cut_short] = work.get();

  files.find(arguments.output)
      ->write(calibrate::to_camera_info(result.fit.calibration, arguments.camera_name));
  files.publish();
  print_whole(out, describe_fit(result, arguments.output));
  return was_cut_short ? interrupted_status() : 0;
}

}  // namespace edgepipe::cli
