#include "stages/support/moving_things.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/temporal/motion.hpp"

namespace edgepipe {

Objects find_moving_things(const ConstPlane& marks, const std::vector<bool>& watched,
                           double min_area) {
  // A few cells of a large area stir by chance.
  constexpr int kMostCellsPerMovingOne = 200;

  cv::Mat1b unlike(marks.height, marks.width);
  std::vector<cv::Point> moving;
  for (int y = 0; y < marks.height; ++y) {
    for (int x = 0; x < marks.width; ++x) {
      unlike(y, x) = watched[y * marks.width + x] ? marks.row(y)[x] : kernels::kAsBackground;
      if (unlike(y, x) == kernels::kMoving) moving.emplace_back(x, y);
    }
  }
  if (moving.empty()) return {};

  cv::Mat1i labels;
  cv::Mat1i things;
  cv::Mat centres;
  std::vector<int> moving_cells(cv::connectedComponentsWithStats(unlike, labels, things, centres));
  for (const cv::Point& cell : moving) ++moving_cells[labels(cell)];

  const double width = marks.width;
  const double height = marks.height;
  Bounds bounds;
  int covered = 0;
  for (int label = 1; label < things.rows; ++label) {
    const int cells = things(label, cv::CC_STAT_AREA);
    if (cells < min_area * width * height || moving_cells[label] * kMostCellsPerMovingOne < cells)
      continue;
    const int left = things(label, cv::CC_STAT_LEFT);
    const int top = things(label, cv::CC_STAT_TOP);
    bounds.include({left / width, top / height, (left + things(label, cv::CC_STAT_WIDTH)) / width,
                    (top + things(label, cv::CC_STAT_HEIGHT)) / height});
    covered += cells;
  }
  if (covered == 0) return {};
  return {{covered / (width * height), bounds}};
}

}  // namespace edgepipe
