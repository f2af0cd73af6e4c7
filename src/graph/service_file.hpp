#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "graph/graph.hpp"

namespace edgepipe {

inline constexpr std::size_t kMaxPipelines = 64;

struct PipelineSpec {
  std::string name;
  std::filesystem::path file;
  std::shared_ptr<const Graph> graph;
};

struct HttpSpec {
  Address address;
  Credentials credentials;
  bool is_public = false;
};

/// A service file, with the pipelines that it names.
struct ServiceSpec {
  std::vector<PipelineSpec> pipelines;
  std::optional<HttpSpec> http;
  Arguments hardware;  ///< `device`, `memory`, `nvmm` and `optimize`, as on the command line.
  Node document;
};

/// Tells it from a pipeline file.
bool is_service_file(const Node& document);

/// Makes every check that needs no picture. Throws `UsageError`.
ServiceSpec read_service_file(const std::filesystem::path& file);

}  // namespace edgepipe
