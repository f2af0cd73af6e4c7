#include "calibrate/review.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace edgepipe::calibrate {
namespace {

/// Past the first the user is advised, and past the second the result is refused.
struct Limits {
  double advised;
  double refused;
};

constexpr Limits kFewestViews{10, 3};
constexpr Limits kLeastTilt{30, 10};
constexpr Limits kMostUncertainty{0.01, 0.05};
constexpr Limits kMostError{1, 3};  ///< In `error_unit`s.
constexpr double kLeastDistanceRatio = 1.2;
constexpr double kOutlierRatio = 3;

constexpr const char* kTiltRemedy = "tilt it by 20 to 45 degrees, to each side and up and down";

/// A pixel, up to 1080p. Larger pictures are rarely sharper for it.
double error_unit(const ViewSet& set) { return std::max(1.0, set.diagonal() / 2200); }

double widest_tilt(const Fit& fit) {
  double least_cosine = 1;
  for (const FittedView& first : fit.views) {
    for (const FittedView& second : fit.views)
      least_cosine = std::min(least_cosine, std::abs(first.normal.dot(second.normal)));
  }
  return std::acos(least_cosine) * 180 / std::numbers::pi;
}

/// Returns whether there was one.
bool drop_outlier(ViewSet& set, const Fit& fit) {
  std::vector<FittedView> sorted = fit.views;
  std::ranges::sort(sorted, {}, &FittedView::error);
  const double usual = sorted[(sorted.size() - 1) / 2].error;
  const auto worst = std::ranges::max_element(fit.views, {}, &FittedView::error);
  if (set.count() <= kFewestViews.refused ||
      worst->error < std::max(kOutlierRatio * usual, error_unit(set) / 2)) {
    return false;
  }
  const auto view = set.views.begin() + (worst - fit.views.begin());
  log::warning(fmt::format("'{}' is left out: its error is {:.2f} pixels, and the usual one {:.2f}",
                           view->label, worst->error, usual));
  set.views.erase(view);
  return true;
}

/// For a fit with this large error.
std::string remedy_for_error(const ViewSet& set, LensModel model, double error) {
  const LensModel other = model == LensModel::pinhole ? LensModel::fisheye : LensModel::pinhole;
  const std::optional fit = fit_lens(set, other);
  if (fit && fit->error < std::min(error / 2, kMostError.refused * error_unit(set)))
    return fmt::format("try --model {}, whose error is {:.2f}", name_of(other), fit->error);
  return "use a flat, stiff board, hold it still, and keep to one camera, zoom and focus";
}

void refuse_if_meaningless(const ReviewedFit& result) {
  const auto& [set, fit, tilt, advice] = result;
  if (fit.error > kMostError.refused * error_unit(set)) {
    throw Error(fmt::format("no {} lens fits these views: the error is {:.2f} pixels; {}",
                            name_of(fit.calibration.model), fit.error,
                            remedy_for_error(set, fit.calibration.model, fit.error)));
  }
  if (tilt < kLeastTilt.refused) {
    throw Error(
        fmt::format("the views are too alike to tell the focal length: the board faces the "
                    "same way in all; {}",
                    kTiltRemedy));
  }
  const Intrinsics& camera = fit.calibration.camera;
  const bool is_centred = cv::Rect2d({}, cv::Size2d(set.picture)).contains({camera.cx, camera.cy});
  if (!is_centred || fit.focal_uncertainty > kMostUncertainty.refused) {
    throw Error(
        fmt::format("the views are too few or too alike to tell the focal length; have the "
                    "board fill more of the picture, and {}",
                    kTiltRemedy));
  }
}

std::vector<std::string> advice_on(const ReviewedFit& result) {
  const ViewSet& set = result.set;
  const Fit& fit = result.fit;
  std::vector<std::string> advice;
  if (set.count() < kFewestViews.advised)
    advice.push_back(fmt::format("{} views are few; take 15 or more", set.count()));
  if (result.tilt < kLeastTilt.advised) {
    advice.push_back(fmt::format("the views are alike: the board turns by only {:.0f} degrees; {}",
                                 result.tilt, kTiltRemedy));
  }
  const auto [nearest, farthest] = std::ranges::minmax(fit.views, {}, &FittedView::distance);
  if (farthest.distance < kLeastDistanceRatio * nearest.distance)
    advice.emplace_back("the board is always about as far away; add nearer and farther views");
  if (const std::vector<std::string> edges = set.unreached_edges(); !edges.empty()) {
    advice.push_back(fmt::format(
        "the distortion is a guess at these edges: {}; take the board there", join(edges)));
  } else if (!set.reaches_corners()) {
    advice.emplace_back("the distortion is a guess in the picture's corners; take the board there");
  }
  if (fit.focal_uncertainty > kMostUncertainty.advised)
    advice.emplace_back(
        "the focal length is uncertain; have a tilted board fill more of the picture");
  if (fit.error > kMostError.advised * error_unit(set))
    advice.push_back("the error is large; " +
                     remedy_for_error(set, fit.calibration.model, fit.error));
  return advice;
}

}  // namespace

ReviewedFit fit_and_review(ViewSet set, LensModel model) {
  if (set.count() < kFewestViews.refused) {
    throw Error(
        fmt::format("too few views: {} of the {:.0f} that are needed; take 15 or more, with "
                    "the board in different places and at different tilts",
                    set.count(), kFewestViews.refused));
  }
  std::optional fit = fit_lens(set, model);
  while (fit && drop_outlier(set, *fit)) fit = fit_lens(set, model);
  if (!fit) {
    throw Error(
        fmt::format("no {} lens fits these views; check --model, and that the board is at "
                    "different tilts",
                    name_of(model)));
  }
  ReviewedFit result{std::move(set), *fit, widest_tilt(*fit), {}};
  refuse_if_meaningless(result);
  result.advice = advice_on(result);
  return result;
}

}  // namespace edgepipe::calibrate
