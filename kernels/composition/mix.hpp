#pragma once

#include "base/format.hpp"
#include "base/plane.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// first * a + second * b + offset, rounded and kept within `range`.
struct Mix {
  static constexpr int kBits = 14;

  Mix(double a, double b, double offset = 0, LumaRange range = {});

  int a;  ///< These three have `kBits` of fraction.
  int b;
  int offset;
  LumaRange range;
  int threshold = 0;  ///< Where the two differ by less, the first is taken as it is.

  /// For rgba. The second counts for only as much as its alpha says, and the first's is kept.
  bool by_alpha = false;
};

/// What a job's source is mixed with: a plane of the same shape.
struct Mixing {
  ConstPlane second;
  Mix weights;
};

void mix(const Stream& stream, const PlaneJobs& jobs, const PerPlane<Mixing>& mixings);

}  // namespace edgepipe::kernels
