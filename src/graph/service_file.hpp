#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "graph/graph.hpp"

namespace edgepipe {

inline constexpr std::size_t kMaxPipelines = 256;

struct PipelineSpec {
  std::string name;
  std::filesystem::path file;
  std::shared_ptr<const Node> document;  ///< The file, as it was read.
  std::shared_ptr<const Graph> graph;
  std::shared_ptr<const Graph> on_disk = graph;  ///< Before any change from the page.
  std::string blocked = {};  ///< Why it must not run: its drawn masks cannot be put in place.
};

/// As their files had them, so that a reload notices a renewal.
struct Certificate {
  std::string chain;
  std::string key;

  bool operator==(const Certificate&) const = default;
};

struct HttpSpec {
  Address address;
  Credentials credentials;
  bool is_public = false;
  bool allows_changes = false;
  bool allows_unmasked = false;
  Credentials viewer = {};  ///< For a login that only watches.
  std::optional<Certificate> certificate = {};
  bool opens_on_tuning = false;

  std::string url() const { return (certificate ? "https://" : "http://") + address.text(); }

  bool operator==(const HttpSpec&) const = default;
};

/// As on the command line.
struct HardwareSpec {
  std::string device;
  std::string memory;
  NvmmUse nvmm = NvmmUse::cached;
};

/// A service file, with the pipelines that it names.
struct ServiceSpec {
  std::vector<PipelineSpec> pipelines;
  std::optional<HttpSpec> http;
  HardwareSpec hardware;
  Node document;
  std::filesystem::path state_folder;        ///< Empty if nothing is to be kept.
  std::filesystem::path usual_state_folder;  ///< The same, unless the file has `state`.
};

/// The keys at the top of the file, but for `pipelines` and `http`; and those of `http`.
const std::vector<Parameter>& service_parameters();
const std::vector<Parameter>& http_parameters();

/// ADDRESS:PORT, or a port alone for loopback.
std::optional<Address> parse_listen_address(const std::string& text);

/// Tells it from a pipeline file.
bool is_service_file(const Node& document);

/// Makes every check that needs no picture. Throws `UsageError`.
ServiceSpec read_service_file(const std::filesystem::path& file);

}  // namespace edgepipe
