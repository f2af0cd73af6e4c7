#include "tests/bench/operations.hpp"

#include <fmt/core.h>

#include "kernels/color/color.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/detection/tensor.hpp"
#include "kernels/filters/convolve.hpp"
#include "kernels/filters/gaussian.hpp"
#include "kernels/filters/sobel.hpp"
#include "kernels/geometry/resize.hpp"
#include "kernels/tones/lookup.hpp"
#include "kernels/tones/tables.hpp"
#include "tests/support/image.hpp"
#include "tests/support/kernel_text.hpp"

namespace edgepipe::bench {
namespace {

constexpr PlaneShape kHistogramShape{sizeof(kernels::Histogram), 1};
constexpr PlaneShape kTableShape{sizeof(kernels::LookupTable), 1};

Operation convolve(const PlaneShape& plane, const cv::Mat_<double>& taps, const std::string& kind) {
  std::vector<std::vector<double>> rows(taps.rows);
  for (int y = 0; y < taps.rows; ++y) rows[y] = taps.row(y);
  const double divisor = std::round(cv::sum(taps)[0]);
  const kernels::Convolution convolution(rows, divisor);
  Operation operation =
      filter(fmt::format("convolve {0}x{0}{1}", taps.rows, kind), plane, kernels::convolve,
             kernels::PerPlane<kernels::Convolution>{convolution, convolution});
  operation.taps = taps;
  operation.divisor = divisor;
  return operation;
}

void add_filters(Operations& operations, const PlaneShape& plane) {
  const auto add_gaussian = [&](const char* name, int size, double sigma) {
    const kernels::Gaussian blur(size, sigma);
    operations.push_back(
        separable(filter(name, plane, kernels::gaussian, blur), cv::Mat(blur.taps)));
  };
  add_gaussian("gaussian 5x5", 5, 0);
  add_gaussian("gaussian 11x11", 11, 0);
  add_gaussian("gaussian sigma 1.4, 5x5", 5, 1.4);
  // Neither separable nor symmetric, so that nobody has a short cut.
  for (const int size : {3, 5, 7, 15}) {
    operations.push_back(convolve(plane, cv::Mat(test::whole_taps(size, size, 9) + 6), ""));
  }
  operations.push_back(separable(convolve(plane, cv::Mat::ones(7, 7, CV_64F), " separable"),
                                 cv::Mat_<double>::ones(7, 1)));
  operations.push_back(convolve(plane, test::fractional_taps(5, 5), " float"));
  operations.push_back(filter("sobel 3x3", plane, kernels::sobel, kernels::Sobel{}));
}

void add_tones(Operations& operations, const PlaneShape& plane) {
  using kernels::Histogram;
  using kernels::LookupTable;
  operations.push_back({"histogram", {plane}, {kHistogramShape}, [](const Launch& launch) {
                          kernels::histogram(launch.stream, launch.in[0],
                                             launch.out_as<Histogram>(0));
                        }});
  operations.push_back({"lookup",
                        {plane},
                        {plane},
                        [](const Launch& launch) {
                          kernels::lookup(launch.stream,
                                          jobs_of(launch, launch.in_as<LookupTable>(1)));
                        },
                        test::noise(kTableShape)});
  operations.push_back(
      {"equalize", {plane}, {plane, kHistogramShape, kTableShape}, [](const Launch& launch) {
         kernels::histogram(launch.stream, launch.in[0], launch.out_as<Histogram>(1));
         kernels::equalizing_table(launch.stream, launch.out_as<Histogram>(1), {},
                                   launch.out_as<LookupTable>(2));
         kernels::lookup(launch.stream, jobs_of(launch, launch.out_as<LookupTable>(2)));
       }});
  operations.push_back(
      {"threshold otsu",
       {plane},
       {plane, kHistogramShape, kTableShape, {4, 1}},
       [](const Launch& launch) {
         kernels::histogram(launch.stream, launch.in[0], launch.out_as<Histogram>(1));
         kernels::otsu_table(launch.stream, launch.out_as<Histogram>(1), {},
                             launch.out_as<LookupTable>(2), launch.out_as<std::int32_t>(3));
         kernels::lookup(launch.stream, jobs_of(launch, launch.out_as<LookupTable>(2)));
       }});
}

void add_resizes(Operations& operations, const PlaneShape& plane) {
  const PlaneShape two_thirds{plane.width * 2 / 3, plane.height * 2 / 3};
  const auto taps = kernels::bilinear_taps(plane, two_thirds);
  operations.push_back({"resize bilinear 2/3",
                        {plane},
                        {two_thirds},
                        [](const Launch& launch) {
                          kernels::resize_bilinear(
                              launch.stream, jobs_of(launch),
                              {launch.in_as<kernels::BilinearTap>(1), nullptr});
                        },
                        as_table(taps.data(), taps.size())});
  const auto area = [](const Launch& launch) {
    kernels::resize_area(launch.stream, jobs_of(launch));
  };
  operations.push_back({"resize area 2/3", {plane}, {two_thirds}, area});
  operations.push_back({"resize area 1/4", {plane}, {{plane.width / 4, plane.height / 4}}, area});
}

void add_conversions(Operations& operations, cv::Size size) {
  using enum PixelFormat;
  static constexpr kernels::YuvEncoding kHd{ColorMatrix::bt709, ColorRange::limited};
  static constexpr kernels::YuvEncoding kSd{ColorMatrix::bt601, ColorRange::limited};
  const auto shapes = [&](PixelFormat pixels) {
    return plane_shapes(test::make_format(pixels, size.width, size.height));
  };
  const PlaneShape half = shapes(i420)[1];

  operations.push_back({"nv12 to rgb", shapes(nv12), shapes(rgb), [](const Launch& launch) {
                          kernels::nv12_to_rgb(launch.stream, {launch.in[0], launch.in[1]},
                                               launch.out[0], kHd);
                        }});
  constexpr PlaneShape kTensor{4 * kTensorSide, 3 * kTensorSide};
  operations.push_back({"nv12 to tensor", shapes(nv12), {kTensor}, [](const Launch& launch) {
                          constexpr float kShare = 1 / 255.F;
                          kernels::make_tensor(launch.stream, {launch.in[0], launch.in[1], kHd},
                                               tensor_area(launch.in[0]),
                                               {kTensorSide,
                                                kTensorSide,
                                                kernels::NumberType::float32,
                                                false,
                                                114,
                                                {kShare, kShare, kShare}},
                                               launch.out[0].data);
                        }});
  operations.push_back({"rgb to nv12", shapes(rgb), shapes(nv12), [](const Launch& launch) {
                          kernels::rgb_to_nv12(launch.stream, launch.in[0],
                                               {launch.out[0], launch.out[1]}, kSd);
                        }});
  operations.push_back({"rgb to gray", shapes(rgb), shapes(gray), [](const Launch& launch) {
                          kernels::change_channels(launch.stream, launch.in[0], launch.out[0]);
                        }});
  operations.push_back({"yuyv to nv12", shapes(yuyv), shapes(nv12), [](const Launch& launch) {
                          kernels::packed_to_nv12(launch.stream, launch.in[0], yuyv,
                                                  {launch.out[0], launch.out[1]});
                        }});
  operations.push_back({"i420 to nv12", {half, half}, {shapes(nv12)[1]}, [](const Launch& launch) {
                          kernels::interleave_chroma(launch.stream, launch.in[0], launch.in[1],
                                                     launch.out[0]);
                        }});
  operations.push_back({"bt709 to bt601", shapes(nv12), shapes(nv12), [](const Launch& launch) {
                          kernels::reencode_nv12(launch.stream, {launch.in[0], launch.in[1]},
                                                 {launch.out[0], launch.out[1]}, kHd, kSd);
                        }});
}

}  // namespace

Operations make_operations(const Rig& rig, cv::Size size) {
  const PlaneShape plane{size.width, size.height};
  const auto copy = [](const Launch& launch) {
    launch.stream.on_gpu() ? copy_kernel(launch) : kernels::copy({}, launch.in[0], launch.out[0]);
  };
  Operations operations{{"copy", {plane}, {plane}, copy}};
  add_filters(operations, plane);
  add_tones(operations, plane);
  add_resizes(operations, plane);
  add_conversions(operations, size);
  add_picture_operations(operations, plane);
  add_deep_operations(operations, plane);
  add_cub_peers(operations, rig);
  if constexpr (EDGEPIPE_WITH_NPP) add_npp_peers(operations, rig);
  return operations;
}

}  // namespace edgepipe::bench
