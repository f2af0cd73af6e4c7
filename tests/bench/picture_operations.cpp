// The stages that rank, measure, move or paint pixels.

#include <fmt/core.h>

#include "kernels/color/grade.hpp"
#include "kernels/composition/mix.hpp"
#include "kernels/composition/paint.hpp"
#include "kernels/edges/canny.hpp"
#include "kernels/filters/bilateral.hpp"
#include "kernels/filters/box.hpp"
#include "kernels/filters/median.hpp"
#include "kernels/filters/morphology.hpp"
#include "kernels/geometry/reorient.hpp"
#include "kernels/temporal/deinterlace.hpp"
#include "kernels/temporal/denoise.hpp"
#include "kernels/tones/clahe.hpp"
#include "tests/bench/operations.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::bench {
namespace {

void add_rankings(Operations& operations, const PlaneShape& plane) {
  using kernels::ElementShape;
  for (const int size : {3, 5})
    operations.push_back(filter(fmt::format("median {0}x{0}", size), plane, kernels::median, size));
  operations.push_back(filter("dilate 3x3", plane, kernels::extreme,
                              kernels::Element(ElementShape::rectangle, 3),
                              kernels::Extreme::highest));
  operations.push_back(filter("dilate 9x9, ellipse", plane, kernels::extreme,
                              kernels::Element(ElementShape::ellipse, 9),
                              kernels::Extreme::highest));
  operations.push_back(
      separable(filter("box 7x7", plane, kernels::box, 7), cv::Mat_<double>::ones(7, 1)));
}

void add_bilaterals(Operations& operations, const PlaneShape& plane) {
  const kernels::Likeness likeness(kSigmaColor);
  const auto add = [&](const std::string& name, const kernels::Nearness& nearness, auto on_gpu) {
    operations.push_back({name,
                          {plane},
                          {plane},
                          [=](const Launch& launch) {
                            (launch.stream.on_gpu() ? on_gpu : kernels::bilateral)(
                                launch.stream, jobs_of(launch), nearness,
                                launch.in_as<kernels::Likeness>(1));
                          },
                          as_table(&likeness)});
  };
  kernels::Nearness nearness(5, kSigmaSpace);
  add("bilateral 5x5, disc", nearness, kernels::bilateral);
  const kernels::Nearness wider(7, kSigmaSpace);
  for (int i = 0; i < 25; ++i) nearness.weights[i] = wider.weights[(i / 5 + 1) * 7 + i % 5 + 1];
  add("bilateral 5x5", nearness, square_bilateral);
}

void add_measuring(Operations& operations, const PlaneShape& plane) {
  const auto add_canny = [&](const char* name, const kernels::Canny& edges) {
    operations.push_back({name, {plane}, {plane}, [edges](const Launch& launch) {
                            kernels::canny(launch.stream, launch.in[0], launch.out[0], edges,
                                           launch.out[1]);
                          }});
    operations.back().scratch = {kernels::canny_scratch(plane)};
  };
  add_canny("canny", {kCannyLow, kCannyHigh});
  add_canny("canny, long edges", {0, 600});

  const kernels::ClaheGrid grid(plane, 8, 8, 2, {});
  operations.push_back({"clahe", {plane}, {plane, grid.tables()}, [grid](const Launch& launch) {
                          kernels::clahe_tables(launch.stream, launch.in[0], grid, launch.out[1]);
                          kernels::clahe_corners(launch.stream, grid, launch.out[1], launch.out[2]);
                          kernels::clahe_blend(launch.stream, jobs_of(launch).main, grid,
                                               launch.out[2]);
                        }});
  operations.back().scratch = {grid.corners()};

  operations.push_back({"denoise", {plane}, {plane}, [](const Launch& launch) {
                          kernels::denoise(launch.stream, jobs_of(launch), {},
                                           {launch.out.subspan(1), {}});
                        }});
  operations.back().scratch = kernels::denoise_memory(plane);

  operations.push_back({"deinterlace", {plane}, {plane}, [](const Launch& launch) {
                          kernels::deinterlace(launch.stream, launch.in[0], launch.out[0],
                                               FieldOrder::top_first, launch.out[1]);
                        }});
  operations.back().scratch = {plane};
}

void add_geometry(Operations& operations, const PlaneShape& plane) {
  const auto mesh =
      kernels::make_mesh(plane, [&](kernels::Point at) { return through_lens(at, plane); });
  operations.push_back({"remap",
                        {plane},
                        {plane},
                        [](const Launch& launch) {
                          kernels::remap(launch.stream, jobs_of(launch),
                                         {{launch.in_as<kernels::MeshNode>(1), {}}, {}});
                        },
                        as_table(mesh.data(), mesh.size())});
  operations.push_back(
      filter("warp", plane, kernels::warp,
             kernels::PerPlane<kernels::Mapping<kernels::Homography>>{{kKeystone, {}}, {}}));
  operations.push_back(filter("flip", plane, kernels::reorient, kernels::Orientation{true}));
  operations.push_back(
      filter("transpose", plane, kernels::reorient, kernels::Orientation{false, false, true}));
  operations.back().writes = {{plane.height, plane.width}};
}

void add_painting(Operations& operations, const PlaneShape& plane) {
  operations.push_back({"mix", {plane, plane}, {plane}, [](const Launch& launch) {
                          const kernels::Mixing mixing{launch.in[1], {0.7, 0.3}};
                          kernels::mix(launch.stream, jobs_of(launch), {mixing, mixing});
                        }});
  cv::Mat mask = cv::Mat::zeros(plane.height / 2, divide_up(plane.width, 16), CV_8U);
  mask({0, 0, mask.cols / 2, mask.rows / 2}) = 255;
  operations.push_back({"hide a quarter",
                        {plane, {1, 1}},
                        {plane},
                        [](const Launch& launch) {
                          kernels::hide(launch.stream, jobs_of(launch),
                                        {{launch.in[2], launch.in[1]}, {}});
                        },
                        mask});
}

void add_grades(Operations& operations, const PlaneShape& plane) {
  static constexpr kernels::YuvEncoding kHd{ColorMatrix::bt709, ColorRange::limited};
  const auto nv12 = plane_shapes(test::make_format(PixelFormat::nv12, plane.width, plane.height));
  operations.push_back({"nv12 colour curves", nv12, nv12,
                        [](const Launch& launch) {
                          kernels::grade(launch.stream, launch.in, launch.out, kHd,
                                         launch.in_as<kernels::Curves>(2));
                        },
                        test::noise({sizeof(kernels::Curves), 1})});

  constexpr int kSize = 33;
  struct Tables {
    kernels::CubeAxes axes;
    kernels::CubeNode nodes[kSize * kSize * kSize];
  };
  const auto tables = std::make_unique<Tables>();
  for (auto& axis : tables->axes.places) {
    for (int level = 0; level < 256; ++level)
      axis[level] = kernels::CubeAxes::place(level / 8, level % 8 * 512);
  }
  cv::RNG random;
  const auto level = [&] { return random.uniform(0, 255 * kernels::CubeNode::kLevel); };
  for (kernels::CubeNode& node : tables->nodes)
    node = kernels::CubeNode::of(level(), level(), level());
  operations.push_back({"nv12 colour cube, 33", nv12, nv12,
                        [](const Launch& launch) {
                          const auto* both = launch.in_as<Tables>(2);
                          kernels::grade(launch.stream, launch.in, launch.out, kHd,
                                         {&both->axes, both->nodes, kSize});
                        },
                        as_table(tables.get())});
}

}  // namespace

kernels::Point through_lens(kernels::Point pixel, const PlaneShape& picture) {
  const double x = pixel.x - picture.width / 2.0;
  const double y = pixel.y - picture.height / 2.0;
  const double factor = 0.99 - 0.4 * (x * x + y * y) / picture.width / picture.width;
  return {picture.width / 2.0 + x * factor, picture.height / 2.0 + y * factor};
}

void add_picture_operations(Operations& operations, const PlaneShape& plane) {
  for (const auto add :
       {add_rankings, add_bilaterals, add_measuring, add_geometry, add_painting, add_grades})
    add(operations, plane);
}

}  // namespace edgepipe::bench
