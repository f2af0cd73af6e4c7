#include <opencv2/calib3d.hpp>

#include "calibrate/solver.hpp"

namespace edgepipe::calibrate {

Solution solve_pinhole(const Problem& problem, const Intrinsics& guess) {
  cv::Matx33d camera(guess.fx, 0, guess.cx, 0, guess.fy, guess.cy, 0, 0, 1);
  std::vector<double> distortion(5);
  std::vector<cv::Mat> rotations;
  std::vector<cv::Mat> translations;
  cv::calibrateCamera(std::vector(problem.seen.size(), problem.grid), problem.seen, problem.picture,
                      camera, distortion, rotations, translations,
                      cv::CALIB_USE_INTRINSIC_GUESS | cv::CALIB_USE_LU |
                          (problem.has_all_terms ? 0 : cv::CALIB_FIX_K3),
                      {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 50, 1e-7});

  Solution solution{{camera(0, 0), camera(1, 1), camera(0, 2), camera(1, 2)}, distortion};
  for (std::size_t i = 0; i < problem.seen.size(); ++i) {
    Corners corners;
    cv::Mat slopes;  // By the pose's six numbers, the four intrinsics, and k1, k2, p1, p2 and k3.
    cv::projectPoints(problem.grid, rotations[i], translations[i], camera, distortion, corners,
                      slopes);
    solution.views.push_back(
        {rotations[i], translations[i], as_column(problem.seen[i]) - as_column(corners),
         slopes.colRange(0, 6), slopes.colRange(6, problem.has_all_terms ? 15 : 14)});
  }
  return solution;
}

}  // namespace edgepipe::calibrate
