#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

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
  cv::Mat_<double> taps = {};  ///< Of a convolution, for its peers.
  double divisor = 1;
  std::vector<Contender> peers = {};
};

/// The first is the copy kernel.
std::vector<Operation> make_operations(const Rig& rig, cv::Size size);

void add_cub_peers(std::vector<Operation>& operations, const Rig& rig);
void add_npp_peers(std::vector<Operation>& operations, const Rig& rig);

/// 16 bytes a thread: the least that a kernel over these planes can cost. They have no padding.
void copy_kernel(const Launch& launch);

/// Keeps the stream busy for a moment, so that what follows is queued before it is due.
void delay(const kernels::Stream& stream);

}  // namespace edgepipe::bench
