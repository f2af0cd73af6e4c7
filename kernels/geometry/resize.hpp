#pragma once

#include <cstdint>
#include <vector>

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

/// Both methods put a pixel's centre at its index plus one half, as OpenCV does, and take planes
/// of 1, 2 or 4 channels.
namespace edgepipe::kernels {

/// Where one output column or row falls: `weight` out of 256 of the way from `index` to the next.
struct alignas(4) BilinearTap {
  std::uint16_t index;
  std::uint16_t weight;
};

/// The taps of the target's columns, followed by those of its rows.
std::vector<BilinearTap> bilinear_taps(const PlaneShape& source, const PlaneShape& target);

/// OpenCV's INTER_LINEAR_EXACT. `taps` are those of `bilinear_taps`.
void resize_bilinear(const Stream& stream, const PlaneJobs& jobs,
                     const PerPlane<const BilinearTap*>& taps);

/// The mean of the source area that each target pixel covers, at any ratio.
void resize_area(const Stream& stream, const PlaneJobs& jobs);

namespace cuda {
decltype(kernels::resize_bilinear) resize_bilinear;
decltype(kernels::resize_area) resize_area;
}  // namespace cuda

}  // namespace edgepipe::kernels
