#pragma once

#include <functional>

#include "tests/bench/rig.hpp"
#include "tests/support/image.hpp"

/// Undistort, Gaussian 5x5, equalise, sharpen by a 3x3 convolution, gamma, and resize to 2/3.
namespace edgepipe::bench {

inline constexpr double kChainFocalLength = 0.6;  ///< In widths of the picture.
inline constexpr double kChainDistortion = -0.2;
inline constexpr double kChainGamma = 1.4;

struct NppChain {
  std::function<void()> launch;  ///< One CUDA graph, on the rig's stream.
  std::function<cv::Mat()> luma;
};

/// NPP cannot filter NV12's chroma. Unless `is_planar`, the chain splits it first and joins it
/// last.
NppChain make_npp_chain(const Rig& rig, const test::Image& nv12, bool is_planar);

}  // namespace edgepipe::bench
