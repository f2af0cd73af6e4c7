#include "calibrate/fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <opencv2/core/affine.hpp>

#include "calibrate/solver.hpp"

namespace edgepipe::calibrate {
namespace {

/// In pixels. No corner is taken to be known better, however well the model fits.
constexpr double kLeastNoise = 0.1;

Problem problem_of(const ViewSet& set) {
  // The highest terms swing wildly beyond the outermost corner, unless many views hold them.
  Problem problem{{}, {}, set.picture, set.count() >= 10 && set.reaches_corners()};
  for (int y = 0; y < set.board.height; ++y) {
    for (int x = 0; x < set.board.width; ++x) {
      problem.grid.emplace_back(
          cv::Point3d(x - (set.board.width - 1) / 2.0, y - (set.board.height - 1) / 2.0, 0));
    }
  }
  for (const BoardView& view : set.views) problem.seen.push_back(view.corners);
  return problem;
}

/// For corners that are this many pixels off.
double focal_uncertainty(const Solution& solution, double noise) {
  cv::Mat unexplained;  // How the lens moves corners in ways that no other pose could.
  for (const SolvedView& view : solution.views) {
    cv::Mat mimicking_pose;
    cv::solve(view.by_pose, view.by_lens, mimicking_pose, cv::DECOMP_SVD);
    unexplained.push_back(cv::Mat(view.by_lens - view.by_pose * mimicking_pose));
  }
  cv::Mat_<double> covariance;
  if (cv::invert(unexplained.t() * unexplained, covariance, cv::DECOMP_CHOLESKY) == 0)
    return std::numeric_limits<double>::infinity();
  return noise * std::max(std::sqrt(covariance(0, 0)) / solution.camera.fx,
                          std::sqrt(covariance(1, 1)) / solution.camera.fy);
}

Fit assess(const Solution& solution, const ViewSet& set, LensModel model) {
  Fit fit{};
  fit.calibration = {.width = set.picture.width,
                     .height = set.picture.height,
                     .model = model,
                     .camera = solution.camera,
                     .projection = solution.camera};
  std::ranges::copy(solution.distortion, fit.calibration.distortion.begin());
  double squares = 0;
  for (const SolvedView& view : solution.views) {
    const double mean_square = cv::norm(view.misses, cv::NORM_L2SQR) / set.board.area();
    squares += mean_square;
    fit.views.push_back({std::sqrt(mean_square),
                         cv::Affine3d(view.rotation).rotation() * cv::Vec3d(0, 0, 1),
                         cv::norm(view.translation)});
  }
  fit.error = std::sqrt(squares / set.count());
  fit.focal_uncertainty = focal_uncertainty(solution, std::max(kLeastNoise, fit.error));
  return fit;
}

std::optional<Fit> fit_from(double focal_length, const ViewSet& set, LensModel model) {
  const Intrinsics guess{focal_length, focal_length, (set.picture.width - 1) / 2.0,
                         (set.picture.height - 1) / 2.0};
  const auto solve = model == LensModel::fisheye ? solve_fisheye : solve_pinhole;
  try {
    const Solution solution = solve(problem_of(set), guess);
    Fit fit = assess(solution, set, model);
    if (std::isfinite(fit.error) && solution.camera.fx > 0 && solution.camera.fy > 0) return fit;
    return std::nullopt;
  } catch (const cv::Exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Fit> fit_lens(const ViewSet& set, LensModel model) {
  std::optional<Fit> best;
  // From a focal length that is far off, a solver gets lost.
  for (const double share_of_diagonal : {0.25, 0.5, 1.0, 3.0}) {
    const std::optional fit = fit_from(share_of_diagonal * set.diagonal(), set, model);
    if (fit && (!best || fit->error < best->error)) best = fit;
  }
  return best;
}

}  // namespace edgepipe::calibrate
