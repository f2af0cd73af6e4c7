#pragma once

#include "kernels/run.hpp"

namespace edgepipe::kernels {

/// On planes that are taken as one channel.
struct FillField {
  static constexpr int kWidth = 8;
  static constexpr int kHeight = 2;

  ConstPlane source;
  ConstPlane previous;
  Plane target;
  int kept_row;  ///< Of each two.

  EDGEPIPE_HOST_DEVICE void operator()(int x, int top) const {
    const int y = top + 1 - kept_row;
    // Mirroring keeps a row in its field.
    const auto row = [&](const ConstPlane& plane, int below) {
      return Run<kWidth>::load(plane, x, reflect(y + below, plane.height));
    };
    const Run<kWidth> now[] = {row(source, -3), row(source, -1), row(source, 0), row(source, 1),
                               row(source, 3)};
    const Run<kWidth> before[] = {row(previous, -1), row(previous, 0), row(previous, 1)};
    int made[kWidth];
    EDGEPIPE_UNROLL
    for (int i = 0; i < kWidth; ++i) {
      const auto change = [&](int at) { return absolute(now[at + 1].at(i) - before[at].at(i)); };
      const int motion = larger(change(1), (change(0) + change(2) + 1) >> 1);
      const int in_time = (now[2].at(i) + before[1].at(i) + 1) >> 1;
      const int in_space =
          (9 * (now[1].at(i) + now[3].at(i)) - now[0].at(i) - now[4].at(i) + 8) >> 4;
      made[i] = clamp(in_space, in_time - motion, in_time + motion);
    }
    PackedRun<kWidth>::saturated(made).store(target, x, y);
    if (kept_row == 0) now[1].store(target, x, y - 1);
    if (kept_row == 1) now[3].store(target, x, y + 1);
  }
};

}  // namespace edgepipe::kernels
