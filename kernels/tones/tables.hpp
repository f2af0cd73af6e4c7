#pragma once

#include <cstdint>

#include "base/format.hpp"
#include "kernels/stream.hpp"
#include "kernels/tones/histogram.hpp"
#include "kernels/tones/lookup.hpp"

/// Lookup tables made from a histogram where it lies, so that a frame never waits for the host.
namespace edgepipe::kernels {

/// OpenCV's equalizeHist, spread over `range`. A picture of one value keeps it.
void equalizing_table(const Stream& stream, const Histogram* counts, LumaRange range,
                      LookupTable* table);

/// The two outputs of a threshold.
struct TwoTones {
  std::uint8_t at_or_below = 0;
  std::uint8_t above = 255;

  EDGEPIPE_HOST_DEVICE std::uint8_t of(int level, int threshold) const {
    return level > threshold ? above : at_or_below;
  }
};

/// Thresholds at the lowest level that maximises the variance between the two classes. A picture
/// of one value gives 0.
void otsu_table(const Stream& stream, const Histogram* counts, TwoTones tones, LookupTable* table,
                std::int32_t* threshold);

/// Moves the `remembered` tables a `share` of the way to `fresh`, and rounds them into `tables`.
/// `remembered` has four bytes for each entry, and starts as zeros.
void smooth_tables(const Stream& stream, const ConstPlane& fresh, float share,
                   const Plane& remembered, const Plane& tables);

namespace cuda {
decltype(kernels::equalizing_table) equalizing_table;
decltype(kernels::otsu_table) otsu_table;
}  // namespace cuda

}  // namespace edgepipe::kernels
