#pragma once

#include <string>
#include <vector>

#include "runtime/pipeline.hpp"
#include "service/telemetry.hpp"

namespace edgepipe {

struct ReloadStatus {
  std::int64_t applied = 0;
  std::int64_t refused = 0;
  std::string error;  ///< Why the latest was refused, if it was.
};

/// The service at one moment.
struct ServiceStatus {
  std::string device_name;
  MemoryMode memory = MemoryMode::host;
  Duration uptime{};
  ReloadStatus reloads;
  std::vector<PipelineStatus> pipelines;
};

/// Whether every source and output is up, with no alarm.
bool is_healthy(const ServiceStatus& status);

/// "front: 30.0 fps; yard: cam is down"
std::string status_line(const ServiceStatus& status);

std::string to_json(const ServiceStatus& status);

/// In Prometheus's text format.
std::string to_metrics(const ServiceStatus& status, const Telemetry& telemetry);

}  // namespace edgepipe
