#include "stages/stabilizing/path.hpp"

#include <cmath>

#include "stages/stabilizing/movement.hpp"

namespace edgepipe {
namespace {

/// A straight line through weighted movements, by least squares.
class Trend {
 public:
  void add(double time, double weight, const Movement& movement) {
    weights_ += weight;
    times_ += weight * time;
    squares_ += weight * time * time;
    for (std::size_t i = 0;
         const double value : {movement.a, movement.b, movement.dx, movement.dy}) {
      values_.at(i) += weight * value;
      products_.at(i++) += weight * value * time;
    }
  }

  /// Without any scaling.
  Movement at_zero() const {
    const double determinant = weights_ * squares_ - times_ * times_;
    if (determinant < 1e-12) return {};
    const auto at = [&](std::size_t i) {
      return (squares_ * values_.at(i) - times_ * products_.at(i)) / determinant;
    };
    const double scale = std::sqrt(at(0) * at(0) + at(1) * at(1));
    return {at(0) / scale, at(1) / scale, at(2), at(3)};
  }

 private:
  double weights_ = 0;
  double times_ = 0;
  double squares_ = 0;
  std::array<double, 4> values_{};
  std::array<double, 4> products_{};
};

}  // namespace

Movement correction_at(Duration now, std::span<const Result> steps, const Timing::Window& window) {
  const auto own =
      std::ranges::find(steps, now, [](const Result& step) { return step.time.start; });
  if (own == steps.end()) return {};
  Trend trend;
  // Its weights fade out, so that a frame which enters or leaves the window makes no jerk.
  const auto add = [&](const Result& step, Duration reach, const Movement& from_now) {
    const double time = to_seconds(step.time.start - now);
    const double nearness =
        std::max(1 - time * time / (to_seconds(reach) * to_seconds(reach)), 0.0);
    trend.add(time, nearness * nearness, from_now);
  };
  add(*own, window.before, {});
  Movement from_now;
  for (auto step = own; step != steps.begin() && !std::get<Movement>(step->value).is_unknown;
       --step) {
    from_now = then(from_now, std::get<Movement>(step->value));
    add(step[-1], window.before, from_now);
  }
  from_now = {};
  for (auto step = own + 1; step != steps.end() && !std::get<Movement>(step->value).is_unknown;
       ++step) {
    from_now = then(from_now, inverse(std::get<Movement>(step->value)));
    add(*step, window.after, from_now);
  }
  return inverse(trend.at_zero());
}

Movement zoomed_within(const Movement& correction, double zoom, double width, double height) {
  const auto part_of_it = [&](double share) {
    return then({1 / zoom}, {1 + (correction.a - 1) * share, correction.b * share,
                             correction.dx * share, correction.dy * share});
  };
  const auto fits = [&](const Movement& movement) {
    // The last pixels' neighbours must be there too, in chroma as well.
    const double a = std::abs(movement.a);
    const double b = std::abs(movement.b);
    return a * width + b * height + 2 * std::abs(movement.dx) <= width - 2 &&
           b * width + a * height + 2 * std::abs(movement.dy) <= height - 2;
  };
  if (zoom == 1 || fits(part_of_it(1))) return part_of_it(1);
  double fitting = 0;
  for (int halvings = 1; halvings <= 12; ++halvings) {
    const double tried = fitting + 1.0 / (1 << halvings);
    if (fits(part_of_it(tried))) fitting = tried;
  }
  return part_of_it(fitting);
}

}  // namespace edgepipe
