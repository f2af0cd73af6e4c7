#pragma once

#include <array>
#include <cstdint>

#include "kernels/jobs.hpp"

namespace edgepipe::kernels::cpu {

/// Equal neighbours go to different copies, so that one increment need not wait for the last.
/// OpenCV's calcHist is not used: its counts are floats, which are not exact at 8K.
class Counters {
 public:
  void count(const std::uint8_t* row, int samples) {
    int x = 0;
    for (; x + kCopies <= samples; x += kCopies) {
      for (int i = 0; i < kCopies; ++i) ++copies_[i].bins[row[x + i]];
    }
    for (; x < samples; ++x) ++copies_[0].bins[row[x]];
  }

  void add_to(Histogram& counts) const {
    for (const Histogram& copy : copies_) {
      for (int level = 0; level < kLevels; ++level) counts.bins[level] += copy.bins[level];
    }
  }

 private:
  static constexpr int kCopies = 4;

  std::array<Histogram, kCopies> copies_{};
};

}  // namespace edgepipe::kernels::cpu
