// The model is cv::fisheye's, but not the solver: that takes undamped steps, and cannot place a
// corner 90 degrees or more from the axis. One view at the rim of a wide lens makes it fail.

#include <algorithm>
#include <cmath>

#include <opencv2/calib3d.hpp>

#include "calibrate/solver.hpp"

namespace edgepipe::calibrate {
namespace {

using FisheyeLens = cv::Vec<double, 8>;  ///< fx, fy, cx, cy, and k1 to k4.
using Pose = cv::Vec6d;                  ///< A rotation vector and a translation.

constexpr int kIdealLensNumbers = 4;
constexpr int kMostSteps = 100;

cv::Vec3d rotation_of(const Pose& pose) { return {pose[0], pose[1], pose[2]}; }
cv::Vec3d translation_of(const Pose& pose) { return {pose[3], pose[4], pose[5]}; }

/// The column's slope by each of the first `count` numbers.
template <typename Numbers, typename Function>
cv::Mat slopes_of(const Function& column_for, const Numbers& numbers, int count) {
  constexpr double kNudge = 1e-6;
  const cv::Mat here = column_for(numbers);
  cv::Mat slopes(here.rows, count, CV_64F);
  for (int i = 0; i < count; ++i) {
    Numbers nudged = numbers;
    nudged[i] += kNudge;
    cv::Mat((column_for(nudged) - here) / kNudge).copyTo(slopes.col(i));
  }
  return slopes;
}

cv::Mat damped(const cv::Mat& normal_matrix, double damping) {
  return normal_matrix + damping * cv::Mat::diag(normal_matrix.diag());
}

class FisheyeSolver {
 public:
  FisheyeSolver(const Problem& problem, const Intrinsics& guess)
      : problem_(problem), state_{{guess.fx, guess.fy, guess.cx, guess.cy}, {}} {}

  /// Levenberg-Marquardt, on the poses and this many of the lens's numbers.
  void settle(int free_numbers) {
    state_.poses.clear();
    for (const Corners& seen : problem_.seen) state_.poses.push_back(first_pose(seen));
    views_ = linearized(free_numbers);
    double squares = squared_misses(state_);
    double damping = 1e-3;
    for (int step = 0; step < kMostSteps && damping < 1e6; ++step) {
      const State next = stepped(damping);
      const double gain = squares - squared_misses(next);
      if (gain > 0) {
        state_ = next;
        views_ = linearized(free_numbers);
        squares -= gain;
        if (gain < 1e-7 * squares) return;
      }
      damping *= gain > 0 ? 0.1 : 10;
    }
  }

  Solution solution() const {
    const FisheyeLens& lens = state_.lens;
    return {{lens[0], lens[1], lens[2], lens[3]}, {lens[4], lens[5], lens[6], lens[7]}, views_};
  }

 private:
  struct State {
    FisheyeLens lens;
    std::vector<Pose> poses;
  };

  cv::Mat project(const FisheyeLens& lens, const Pose& pose) const {
    const cv::Affine3d to_camera(rotation_of(pose), translation_of(pose));
    std::vector<double> column;
    for (const cv::Point3d corner : problem_.grid) {
      const cv::Point3d point = to_camera * corner;
      const double off_axis = std::max(1e-12, std::hypot(point.x, point.y));
      const double angle = std::atan2(off_axis, point.z);
      const double a = angle * angle;
      const double bent = angle * (1 + a * (lens[4] + a * (lens[5] + a * (lens[6] + a * lens[7]))));
      column.push_back(lens[0] * bent * point.x / off_axis + lens[2]);
      column.push_back(lens[1] * bent * point.y / off_axis + lens[3]);
    }
    return cv::Mat(column, true);
  }

  /// Takes the lens for ideal, and asks a pinhole camera that is turned to face the board.
  Pose first_pose(const Corners& seen) const {
    const FisheyeLens& lens = state_.lens;
    std::vector<cv::Vec3d> rays;
    cv::Vec3d toward;
    for (const cv::Point2d corner : seen) {
      const double x = (corner.x - lens[2]) / lens[0];
      const double y = (corner.y - lens[3]) / lens[1];
      const double angle = std::max(1e-12, std::hypot(x, y));
      toward += rays.emplace_back(std::sin(angle) * x / angle, std::sin(angle) * y / angle,
                                  std::cos(angle));
    }
    const cv::Vec3d axis = cv::Vec3d(0, 0, 1).cross(toward);
    const cv::Affine3d turn(cv::normalize(axis) * std::atan2(cv::norm(axis), toward[2]));
    const cv::Matx33d turn_back = turn.rotation().t();
    std::vector<cv::Point2d> flat;
    for (const cv::Vec3d& ray : rays) {
      const cv::Vec3d turned = turn_back * ray;
      flat.emplace_back(turned[0] / turned[2], turned[1] / turned[2]);
    }
    cv::Vec3d r;
    cv::Vec3d t;
    cv::solvePnP(problem_.grid, flat, cv::Matx33d::eye(), cv::noArray(), r, t);
    const cv::Affine3d pose = turn * cv::Affine3d(r, t);
    r = pose.rvec();
    t = pose.translation();
    return {r[0], r[1], r[2], t[0], t[1], t[2]};
  }

  cv::Mat misses(const State& state, std::size_t view) const {
    return as_column(problem_.seen[view]) - project(state.lens, state.poses[view]);
  }

  double squared_misses(const State& state) const {
    double sum = 0;
    for (std::size_t i = 0; i < state.poses.size(); ++i)
      sum += cv::norm(misses(state, i), cv::NORM_L2SQR);
    return sum;
  }

  std::vector<SolvedView> linearized(int free_numbers) const {
    std::vector<SolvedView> views;
    for (const Pose& pose : state_.poses) {
      const auto with_pose = [&](const Pose& other) { return project(state_.lens, other); };
      const auto with_lens = [&](const FisheyeLens& other) { return project(other, pose); };
      views.push_back({rotation_of(pose), translation_of(pose), misses(state_, views.size()),
                       slopes_of(with_pose, pose, Pose::rows),
                       slopes_of(with_lens, state_.lens, free_numbers)});
    }
    return views;
  }

  /// A pose concerns only its own view, so each is eliminated, and the lens is solved for alone.
  State stepped(double damping) const {
    const int count = views_.front().by_lens.cols;
    cv::Mat normal_matrix = cv::Mat::zeros(count, count, CV_64F);
    cv::Mat pull = cv::Mat::zeros(count, 1, CV_64F);
    std::vector<cv::Mat> misses_to_pose;
    for (const SolvedView& view : views_) {
      const cv::Mat& to_pose = misses_to_pose.emplace_back(
          damped(view.by_pose.t() * view.by_pose, damping).inv() * view.by_pose.t());
      const cv::Mat coupling = view.by_lens.t() * view.by_pose;
      normal_matrix +=
          damped(view.by_lens.t() * view.by_lens, damping) - coupling * (to_pose * view.by_lens);
      pull += view.by_lens.t() * view.misses - coupling * (to_pose * view.misses);
    }
    const cv::Mat_<double> lens_step = normal_matrix.inv() * pull;
    State next = state_;
    for (int i = 0; i < count; ++i) next.lens[i] += lens_step(i);
    for (std::size_t i = 0; i < views_.size(); ++i) {
      const cv::Mat step = misses_to_pose[i] * (views_[i].misses - views_[i].by_lens * lens_step);
      next.poses[i] += Pose(step.ptr<double>());
    }
    return next;
  }

  const Problem& problem_;
  State state_;
  std::vector<SolvedView> views_;
};

}  // namespace

Solution solve_fisheye(const Problem& problem, const Intrinsics& guess) {
  FisheyeSolver solver(problem, guess);
  // An ideal lens comes first: distortion would make up for a wrong focal length.
  solver.settle(kIdealLensNumbers);
  solver.settle(kIdealLensNumbers + (problem.has_all_terms ? 4 : 2));
  return solver.solution();
}

}  // namespace edgepipe::calibrate
