#include "calibrate/views.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <opencv2/imgproc.hpp>

namespace edgepipe::calibrate {
namespace {

/// Tilting a board that spans half the picture by 30 degrees moves its corners about this far.
constexpr double kLeastDifference = 0.04;

/// As a share of the picture's side. The outer squares and the board's margin need some of it.
constexpr double kNearEdge = 0.15;

std::array<cv::Point2f, 4> outer_corners(const Corners& corners, cv::Size board) {
  return {corners.front(), corners[board.width - 1], corners.back(),
          corners[corners.size() - board.width]};
}

Corners corners_of_all(const std::vector<BoardView>& views) {
  Corners all;
  for (const BoardView& view : views)
    all.insert(all.end(), view.corners.begin(), view.corners.end());
  return all;
}

}  // namespace

double ViewSet::diagonal() const { return std::hypot(picture.width, picture.height); }

double ViewSet::difference(const Corners& first, const Corners& second) const {
  const std::array ours = outer_corners(first, board);
  const std::array theirs = outer_corners(second, board);
  double least = std::numeric_limits<double>::infinity();
  // A detector may start at any of the four, and go either way round.
  for (std::size_t start = 0; start < 4; ++start) {
    for (const std::size_t step : {1, 3}) {
      double sum = 0;
      for (std::size_t i = 0; i < 4; ++i) sum += cv::norm(ours[i] - theirs[(start + i * step) % 4]);
      least = std::min(least, sum / 4);
    }
  }
  return least / diagonal();
}

bool ViewSet::offer(BoardView view) {
  std::vector<BoardView*> alike;
  for (BoardView& other : views) {
    if (difference(view.corners, other.corners) < kLeastDifference) alike.push_back(&other);
  }
  if (alike.empty()) {
    views.push_back(std::move(view));
  } else if (alike.size() == 1 && view.smear < 0.8 * alike.front()->smear) {
    // Without that margin, noise would have one view follow a slowly moving board.
    *alike.front() = std::move(view);
  }
  return alike.empty();
}

int ViewSet::drop_smeared() {
  if (views.empty()) return 0;
  std::vector<double> smears(views.size());
  std::ranges::transform(views, smears.begin(), &BoardView::smear);
  std::ranges::sort(smears);
  const double limit = 2 * smears[(smears.size() - 1) / 2];
  return static_cast<int>(
      std::erase_if(views, [&](const BoardView& view) { return view.smear > limit; }));
}

void ViewSet::thin_to(int most) {
  while (count() > most) {
    double least = std::numeric_limits<double>::infinity();
    int dropped = 0;
    for (int i = 0; i < count(); ++i) {
      for (int j = 0; j < i; ++j) {
        const double apart = difference(views[i].corners, views[j].corners);
        if (apart >= least) continue;
        least = apart;
        dropped = views[i].smear >= views[j].smear ? i : j;
      }
    }
    views.erase(views.begin() + dropped);
  }
}

double ViewSet::coverage() const {
  constexpr int kCells = 200;
  cv::Mat_<std::uint8_t> covered(kCells, kCells, std::uint8_t{0});
  for (const BoardView& view : views) {
    std::vector<cv::Point> cells(view.corners.size());
    std::ranges::transform(view.corners, cells.begin(), [&](cv::Point2d corner) {
      return cv::Point(cvFloor(corner.x * kCells / picture.width),
                       cvFloor(corner.y * kCells / picture.height));
    });
    std::vector<cv::Point> outline;
    cv::convexHull(cells, outline);
    cv::fillConvexPoly(covered, outline, 1);
  }
  return cv::mean(covered)[0];
}

std::vector<std::string> ViewSet::unreached_edges() const {
  const cv::Rect reached = cv::boundingRect(corners_of_all(views));
  std::vector<std::string> edges;
  if (reached.x > kNearEdge * picture.width) edges.emplace_back("left");
  if (reached.br().x < (1 - kNearEdge) * picture.width) edges.emplace_back("right");
  if (reached.y > kNearEdge * picture.height) edges.emplace_back("top");
  if (reached.br().y < (1 - kNearEdge) * picture.height) edges.emplace_back("bottom");
  return edges;
}

bool ViewSet::reaches_corners() const {
  const cv::Point2d middle(picture.width / 2.0, picture.height / 2.0);
  return std::ranges::any_of(corners_of_all(views), [&](cv::Point2d corner) {
    return cv::norm(corner - middle) > 0.75 * cv::norm(middle);
  });
}

}  // namespace edgepipe::calibrate
