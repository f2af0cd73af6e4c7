#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/filters/bilateral.hpp"
#include "kernels/geometry/remap.hpp"
#include "stages/support/recipe.hpp"
#include "tests/bench/rig.hpp"

namespace edgepipe::bench {

struct Contender {
  std::string name;
  std::function<void(const Launch&)> run;

  /// How far it may be from our CPU back end, away from the border. Without one it computes
  /// something else, and is only seen to write its output.
  std::optional<double> tolerance;
};

struct Operation {
  std::string name;
  std::vector<PlaneShape> reads;
  std::vector<PlaneShape> writes;
  std::function<void(const Launch&)> ours;  ///< Its inputs are `reads`, and then `table`.
  cv::Mat table = {};
  cv::Mat_<double> taps = {};  ///< Of any linear filter, for its peers.
  cv::Mat_<double> line = {};  ///< The column whose square those are, if there is one.
  double divisor = 1;
  std::vector<Contender> peers = {};
  std::vector<PlaneShape> scratch =
      {};  ///< They follow `writes`, start as zeros, and are not compared.
};

using Operations = std::vector<Operation>;

inline kernels::PlaneJobs jobs_of(const Launch& launch,
                                  const kernels::LookupTable* after = nullptr) {
  return {launch.in[0], launch.out[0], {.after = after}};
}

/// `kernel` takes one plane to another of its shape.
template <typename Filter, typename... Settings>
Operation filter(std::string name, const PlaneShape& plane, Filter kernel,
                 const Settings&... settings) {
  return {std::move(name), {plane}, {plane}, [=](const Launch& launch) {
            kernel(launch.stream, jobs_of(launch), settings...);
          }};
}

/// Tells the peers that it is this filter along both axes.
inline Operation separable(Operation operation, const cv::Mat_<double>& line) {
  operation.line = line;
  operation.taps = line * line.t();
  operation.divisor = cv::sum(operation.taps)[0];
  return operation;
}

template <typename Data>
cv::Mat as_table(const Data* items, std::size_t count = 1) {
  return cv::Mat(1, static_cast<int>(count * sizeof(Data)), CV_8U, const_cast<Data*>(items))
      .clone();
}

// What the peers are given too.
inline constexpr int kSigmaColor = 25;
inline constexpr int kSigmaSpace = 3;
inline constexpr int kCannyLow = 50;
inline constexpr int kCannyHigh = 150;
inline constexpr kernels::Homography kKeystone{
    {{0.9F, 0.05F, 40}, {0.01F, 0.95F, 20}, {0, 2e-5F, 1}}};

inline constexpr int kTensorSide = 640;

inline Rectangle tensor_area(const PlaneShape& picture) {
  const int height = std::min(kTensorSide, kTensorSide * picture.height / picture.width);
  return {0, (kTensorSide - height) / 2, kTensorSide, height};
}

/// Where a barrel-shaped lens shows a pixel.
kernels::Point through_lens(kernels::Point pixel, const PlaneShape& picture);

void add_picture_operations(Operations& operations, const PlaneShape& plane);
void add_deep_operations(Operations& operations, const PlaneShape& plane);

/// The first is the copy kernel.
std::vector<Operation> make_operations(const Rig& rig, cv::Size size);

void add_cub_peers(std::vector<Operation>& operations, const Rig& rig);
void add_npp_peers(std::vector<Operation>& operations, const Rig& rig);

/// 16 bytes a thread: the least that a kernel over these planes can cost. They have no padding.
void copy_kernel(const Launch& launch);

/// The stage's kernel, built for NPP's square window in place of OpenCV's disc.
decltype(kernels::bilateral) square_bilateral;

/// Keeps the stream busy for a moment, so that what follows is queued before it is due.
void delay(const kernels::Stream& stream);

}  // namespace edgepipe::bench
