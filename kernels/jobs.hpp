#pragma once

#include <cstdint>

#include "base/plane.hpp"

/// What the kernels that make a plane from a plane are given.
namespace edgepipe::kernels {

inline constexpr int kLevels = 256;

struct Histogram {
  std::uint32_t bins[kLevels];
};

/// What each sample value becomes.
struct alignas(4) LookupTable {
  std::uint8_t values[kLevels];
};

/// Work that a kernel does in passing, so that it needs no pass of its own. The tables are for
/// planes of 1 or 2 channels, and the counts for those of one.
struct Folded {
  const LookupTable* before = nullptr;  ///< For the source. Only stencils take it.
  const LookupTable* after = nullptr;   ///< For the target.
  Histogram* counts = nullptr;          ///< The target's samples are added to these.
};

struct PlaneJob {
  ConstPlane source;
  Plane target;
  Folded folded = {};

  bool is_empty() const { return target.data == nullptr; }
};

/// Something for each plane of a gray, nv12 or rgba picture. Chroma is the plane of 2 channels.
template <typename Item>
struct PerPlane {
  Item main;
  Item chroma;

  Item& of(int channels) { return channels == 2 ? chroma : main; }
  const Item& of(int channels) const { return channels == 2 ? chroma : main; }
};

/// A GPU does both in one launch. Either may be empty.
struct PlaneJobs : PerPlane<PlaneJob> {
  PlaneJobs() = default;

  PlaneJobs(const ConstPlane& source, const Plane& target, const Folded& folded = {}) {
    of(target.channels) = {source, target, folded};
  }
};

}  // namespace edgepipe::kernels
