#include "stages/support/warping.hpp"

#include <cmath>

#include <opencv2/core.hpp>

#include "base/text.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/layout.hpp"

namespace edgepipe {
namespace {

using kernels::Point;

cv::Matx33d as_matx(const Matrix3& rows) {
  cv::Matx33d matrix;
  for (int i = 0; i < 9; ++i) matrix(i / 3, i % 3) = rows[i / 3][i % 3];
  return matrix;
}

/// Takes the three axes and their sum to the four points.
cv::Matx33d basis_of(const std::array<Point, 4>& p) {
  const cv::Matx33d three(p[0].x, p[1].x, p[2].x, p[0].y, p[1].y, p[2].y, 1, 1, 1);
  return three * cv::Matx33d::diag(three.inv() * cv::Matx31d(p[3].x, p[3].y, 1));
}

/// A matrix and its negative are the same map. The side of the horizon that shows more is in front.
cv::Matx33d facing_forward(const cv::Matx33d& inverse, const VideoFormat& from,
                           const VideoFormat& to) {
  constexpr int kSteps = 32;
  double votes = 0;
  for (int row = 0; row <= kSteps; ++row) {
    for (int column = 0; column <= kSteps; ++column) {
      const cv::Vec3d at =
          inverse * cv::Vec3d(1.0 * to.width * column / kSteps, 1.0 * to.height * row / kSteps, 1);
      const bool shows =
          at[2] != 0 &&
          cv::Rect2d(0, 0, from.width, from.height).contains({at[0] / at[2], at[1] / at[2]});
      votes += std::copysign(shows ? 1 : 1e-4, at[2]);
    }
  }
  return inverse * (std::copysign(1, votes) / cv::norm(inverse, cv::NORM_INF));
}

}  // namespace

Parameter border_color_parameter() {
  return {"color", Color{}, "black", "Of what the picture does not cover."};
}

Picture remapped(Recipe& recipe, const Picture& picture,
                 const std::function<Point(Point)>& source_of, const Color::Rgb& border) {
  const Picture source = as_one_of(recipe, picture, kAnyWorkingFormat);
  const auto for_chroma = [&](Point at) {
    const Point luma = source_of({2 * at.x + 0.5, 2 * at.y + 0.5});
    return Point{luma.x / 2 - 0.25, luma.y / 2 - 0.25};
  };
  const auto run = [borders = samples_of(border, source.format)](const FilterLaunch& launch) {
    const auto [main, chroma] = launch.extra_as<kernels::MeshNode>();
    kernels::remap(launch.stream, launch.jobs, {{main, borders.front()}, {chroma, borders.back()}});
  };
  return filtered(recipe, "remap", source, source.format, {run}, [&](std::size_t plane) {
    const PlaneShape shape = plane_shapes(source.format)[plane];
    const auto mesh =
        plane == 0 ? kernels::make_mesh(shape, source_of) : kernels::make_mesh(shape, for_chroma);
    return FilterBuffers{{recipe.add_constant(mesh.data(), mesh.size())}};
  });
}

bool is_invertible(const Matrix3& matrix) {
  const cv::Matx33d forward = as_matx(matrix);
  return cv::norm(forward * forward.inv() - cv::Matx33d::eye()) < 1e-6;
}

Matrix3 homography_between(const std::array<Point, 4>& from, const std::array<Point, 4>& to) {
  const cv::Matx33d matrix = basis_of(to) * basis_of(from).inv();
  Matrix3 rows{};
  for (int i = 0; i < 9; ++i) rows[i / 3][i % 3] = matrix(i / 3, i % 3);
  return rows;
}

Picture warped(Recipe& recipe, const Picture& picture, const Matrix3& matrix, int width, int height,
               const Color::Rgb& border) {
  const Picture source = as_one_of(recipe, picture, kAnyWorkingFormat);
  const VideoFormat format = with_size(source.format, width, height);
  const cv::Matx33d luma = facing_forward(as_matx(matrix).inv(), source.format, format);
  const cv::Matx33d chroma_to_luma(2, 0, 0.5, 0, 2, 0.5, 0, 0, 1);
  const std::array<cv::Matx33f, 2> exact{luma, chroma_to_luma.inv() * luma * chroma_to_luma};
  std::array<kernels::Homography, 2> maps{};
  for (int i = 0; i < 18; ++i) maps[i / 9].rows[i % 9 / 3][i % 3] = exact[i / 9].val[i % 9];

  const auto run = [maps, borders = samples_of(border, format)](const FilterLaunch& launch) {
    kernels::warp(launch.stream, launch.jobs,
                  {{maps[0], borders.front()}, {maps[1], borders.back()}});
  };
  return filtered(recipe, "warp", source, format, {run});
}

Picture reoriented(Recipe& recipe, const Picture& picture, kernels::Orientation orientation) {
  // The kernel moves gray16's two bytes as it does chroma's.
  const Picture source =
      as_one_of(recipe, picture, joined(kAnyWorkingFormat, {PixelFormat::gray16}));
  VideoFormat format = source.format;
  if (orientation.transposes) {
    std::swap(format.width, format.height);
    std::swap(format.pixel_aspect.numerator, format.pixel_aspect.denominator);
  }
  const auto run = [orientation](const FilterLaunch& launch) {
    kernels::reorient(launch.stream, launch.jobs, orientation);
  };
  return filtered(recipe, orientation.transposes ? "turn" : "mirror", source, format, {run});
}

}  // namespace edgepipe
