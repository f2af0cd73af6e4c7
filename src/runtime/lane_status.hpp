#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "outputs/output.hpp"
#include "runtime/active_plan.hpp"
#include "runtime/meter.hpp"

namespace edgepipe {

inline constexpr std::int64_t kAllDropped = INT64_MAX;

struct LaneStatus {
  struct Destination {
    std::string name;
    std::string uri;
    OutputStatus status;
    VideoFormat format = {};
    bool in_surface = false;
  };

  std::string name;
  std::string uri;
  SourceStatus source;
  InputFormat input;  ///< Of the latest frame.
  Measurements measured;
  std::vector<Destination> outputs;
  std::optional<Duration> duration;  ///< Nothing if it is endless, or unknown.
  bool is_source;
  bool is_endless;
  bool was_cut_short;  ///< Whether it was stopped before its input's end.
  std::int64_t dropped_within_length = kAllDropped;  ///< Later frames go only to junctions.
  int passes = 0;
  std::vector<Result> fixed_results = {};

  bool source_in_nvmm() const { return input.in_surface && !source.in_cuda_memory; }
  std::int64_t frames_in() const {
    return measured.frames_fed + std::min(source.counts.dropped, dropped_within_length);
  }

  std::uint64_t cpu_copied_bytes() const {
    std::uint64_t bytes = source.counts.cpu_copied_bytes + measured.cpu_copied_bytes;
    for (const Destination& output : outputs) bytes += output.status.cpu_copied_bytes;
    return bytes;
  }
};

}  // namespace edgepipe
