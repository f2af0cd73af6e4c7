#include <fmt/core.h>

#include "stages/support/polygons.hpp"
#include "stages/support/stage.hpp"
#include "stages/support/warping.hpp"

namespace edgepipe {
namespace {

const Rows kCorners{{0, 0}, {1, 0}, {1, 1}, {0, 1}};

Rows read_quadrangle(const Arguments& arguments, const char* key) {
  Rows points = arguments.find<Rows>(key).value_or(kCorners);
  for (int left_out = 0; left_out < 4; ++left_out) {
    Rows three = points;
    three.erase(three.begin() + left_out);
    if (is_flat(three))
      throw ArgumentError(key, fmt::format("three points of '{}' lie on one line", key));
  }
  const auto turns_right = [&](int corner) {
    const auto side = [&](int i, int axis) {
      return points[(i + 1) % 4][axis] - points[i % 4][axis];
    };
    return side(corner, 0) * side(corner + 1, 1) > side(corner, 1) * side(corner + 1, 0);
  };
  if (turns_right(0) == turns_right(1) && turns_right(1) == turns_right(2) &&
      turns_right(2) == turns_right(3))
    return points;
  throw ArgumentError(key, fmt::format("the points of '{}' must go round a convex shape, as in top "
                                       "left, top right, bottom right, bottom left",
                                       key));
}

std::array<kernels::Point, 4> in_pixels(const Rows& fractions, int width, int height) {
  std::array<kernels::Point, 4> points{};
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = {fractions[i][0] * width - 0.5, fractions[i][1] * height - 0.5};
  return points;
}

std::optional<Matrix3> read_matrix(const Arguments& arguments) {
  const std::optional rows = arguments.find<Rows>("matrix");
  if (rows.has_value() == (arguments.find<Rows>("from") || arguments.find<Rows>("to"))) {
    throw ArgumentError("matrix", "warp needs either points, in 'from' or 'to', or a 'matrix'");
  }
  if (!rows) return std::nullopt;
  Matrix3 matrix{{{}, {}, {0, 0, 1}}};
  for (std::size_t i = 0; i < rows->size(); ++i) std::ranges::copy((*rows)[i], matrix[i].begin());
  if (!is_invertible(matrix))
    throw ArgumentError("matrix", "this matrix flattens the picture to a line: it has no inverse");
  return matrix;
}

Stage configure_warp(const Arguments& arguments) {
  const std::optional<Matrix3> matrix = read_matrix(arguments);
  const Rows from = read_quadrangle(arguments, "from");
  const Rows to = read_quadrangle(arguments, "to");

  return [=](Recipe& recipe, const Picture& input) {
    const int width = arguments.find<int>("width").value_or(input.format.width);
    const int height = arguments.find<int>("height").value_or(input.format.height);
    const Matrix3 by_points = homography_between(
        in_pixels(from, input.format.width, input.format.height), in_pixels(to, width, height));
    return warped(recipe, input, matrix.value_or(by_points), width, height,
                  arguments.color("color"));
  };
}

const Tuples kQuadrangle{"four points [x, y], in fractions of the picture", {4, 4}, 2, {-10, 10}};

const StageRegistration kWarpStage({
    .name = "warp",
    .summary = "Changes the perspective, as for a view from above.",
    .details = "Acts on every plane, and samples as OpenCV's warpPerspective does with "
               "INTER_LINEAR, to a 32nd of a pixel. What lies beyond the horizon gets the colour, "
               "where OpenCV would show it mirrored.",
    .example = "from: [[0.3, 0.4], [0.7, 0.4], [1, 1], [0, 1]]",
    .parameters =
        {
            {"from",
             kQuadrangle,
             {},
             "In the picture. If left out, its corners, clockwise from the top left."},
            {"to", kQuadrangle, {}, "Where those go in the result. If left out, to its corners."},
            {"matrix",
             Tuples{"two or three rows of three numbers", {2, 3}, 3, {-1e9, 1e9}},
             {},
             "In place of the points: from the picture's pixels to the result's."},
            {"width",
             Integer{1, kMaxPictureSide},
             {},
             "Of the result. If left out, the picture's."},
            {"height", Integer{1, kMaxPictureSide}, {}, "Likewise."},
            border_color_parameter(),
        },
    .configure = configure_warp,
    .moves_things = always,
});

}  // namespace
}  // namespace edgepipe
