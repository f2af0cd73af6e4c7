#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "device/device.hpp"
#include "outputs/output.hpp"
#include "runtime/findings.hpp"

namespace edgepipe {

struct EndpointReport {
  std::string name;
  std::string uri;
  std::string codec;
  VideoFormat format;
  bool in_nvmm = false;  ///< Whether kernels were planned to work in its surfaces.
  std::int64_t frames = 0;
  std::int64_t dropped = 0;
  bool in_cuda_memory = false;
  std::string sound = {};
  std::optional<int> clips = {};
  RecordedFiles files = {};
};

struct TimeReport {
  std::string name;
  std::int64_t frames = 0;
  std::chrono::nanoseconds total{};

  double milliseconds() const { return std::chrono::duration<double, std::milli>(total).count(); }
  double mean_milliseconds() const {
    return frames > 0 ? milliseconds() / static_cast<double>(frames) : 0;
  }
};

/// What a run did. With several sources, the counts are their sums.
struct Report {
  std::string device_name;
  MemoryMode memory = MemoryMode::host;
  int frames_in_flight = 0;
  bool interrupted = false;  ///< Whether a source was stopped before its end.
  std::chrono::duration<double> elapsed{};
  std::int64_t frames_in = 0;
  std::int64_t frames_out = 0;
  std::int64_t frames_dropped = 0;
  std::uint64_t cpu_copied_bytes = 0;
  std::uint64_t gpu_copied_bytes = 0;
  int passes = 0;
  std::vector<EndpointReport> sources;
  std::vector<EndpointReport> outputs;
  std::vector<std::string> fallbacks;   ///< Why faster ways than those taken did not work.
  std::vector<std::string> damage;      ///< Of the files that could not be read to their ends.
  std::vector<std::string> losses;      ///< Of outputs that lack frames. These end `damage` too.
  std::vector<std::string> shortfalls;  ///< Of those that end before their `duration`.
  std::vector<Result> geometry;
  std::vector<ObjectTotals> objects;
  std::vector<EventTotals> events;
  std::map<std::string, std::string> providers;  ///< By stage: what has run its model.
  std::vector<TimeReport> stages;
  std::vector<TimeReport> other_steps;  ///< Transfers, and conversions for outputs.

  double fps() const { return static_cast<double>(frames_out) / elapsed.count(); }
};

/// For one that has some.
std::string describe_damage(const Report& report);

std::string to_json(const Report& report);

}  // namespace edgepipe
