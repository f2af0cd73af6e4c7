#pragma once

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/pixel.hpp"
#include "kernels/stream.hpp"

namespace edgepipe::kernels {

/// Defined in cuda/for_each_patch.cuh, and instantiated by the operation's .cu file.
namespace cuda {
template <typename Operation>
void for_each_patch(const Stream& stream, const PlaneShape& area, const Operation& operation);

template <template <int> typename Operation, typename Settings>
void patch_planes(const Stream& stream, const PlaneJobs& jobs, const PerPlane<Settings>& settings);
}  // namespace cuda

/// How an operation of `patch_planes` writes its target on the CPU. A GPU's writer also does what
/// is folded in.
struct PlainWriter {
  template <typename Run>
  EDGEPIPE_HOST_DEVICE void store(const Run& run, const Plane& target, int x, int y) const {
    run.store(target, x, y);
  }

  template <typename Run, int Rows>
  EDGEPIPE_HOST_DEVICE void store_rows(Run (&runs)[Rows], const Plane& target, int x,
                                       int top) const {
    Run::store_rows(runs, target, x, top);
  }

  static EDGEPIPE_HOST_DEVICE void store(std::uint8_t sample, std::uint8_t& target) {
    target = sample;
  }
};

struct NoSettings {};

namespace cpu {
template <typename Operation, typename... Writer>
void for_each_patch(const PlaneShape& area, const Operation& operation, Writer... writer) {
  vectorised_rows(divide_up(area.height, Operation::kHeight), [&](int begin, int end) {
    // The compiler knows that pixel stores leave a local copy alone, and so can vectorise.
    const Operation local = operation;
    for (int row = begin; row < end; ++row) {
      for (int x = 0; x < area.width; x += Operation::kWidth)
        local(x, row * Operation::kHeight, writer...);
    }
  });
}

template <template <int> typename Operation, typename Settings>
void patch_planes(const PlaneJobs& jobs, const PerPlane<Settings>& settings) {
  for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    with_channels(target.channels, [&](auto channels) {
      using Built = Operation<decltype(channels)::value>;
      for_each_patch(target, Built{source, target, settings.of(channels)}, PlainWriter{});
    });
  });
}
}  // namespace cpu

/// Runs one definition of an operation on either back end: calls `operation(x, y)` at the top left
/// corner of each patch of `Operation::kWidth` by `Operation::kHeight` pixels that covers `area`.
template <typename Operation>
void for_each_patch(const Stream& stream, const PlaneShape& area, const Operation& operation) {
  if (stream.launch([&] { cuda::for_each_patch(stream, area, operation); })) return;
  cpu::for_each_patch(area, operation);
}

/// Likewise over each job's target, with `Operation<Channels>{source, target, settings}`. That is
/// called as `operation(x, y, writer)`.
template <template <int> typename Operation, typename Settings = NoSettings>
void patch_planes(const Stream& stream, const PlaneJobs& jobs,
                  const PerPlane<Settings>& settings = {}) {
  if (stream.launch([&] { cuda::patch_planes<Operation>(stream, jobs, settings); })) return;
  cpu::patch_planes<Operation>(jobs, settings);
}

}  // namespace edgepipe::kernels
