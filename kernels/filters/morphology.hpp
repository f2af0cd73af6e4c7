#pragma once

#include <vector>

#include "kernels/jobs.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

inline constexpr int kMaxElementSize = 15;

enum class ElementShape { rectangle, ellipse, cross };
enum class Extreme { lowest, highest };

/// The pixels that a minimum or maximum is taken over: OpenCV's getStructuringElement.
struct Element {
  Element(ElementShape shape, int size);

  int size() const { return static_cast<int>(reaches.size()); }

  std::vector<int> reaches;  ///< For each row, how far it goes to either side of the centre.
};

/// OpenCV's erode or dilate, for planes of 1 or 4 channels.
void extreme(const Stream& stream, const PlaneJobs& jobs, const Element& element, Extreme wanted);

namespace cuda {
decltype(kernels::extreme) extreme;
}

}  // namespace edgepipe::kernels
