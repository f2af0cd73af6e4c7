#include "graph/service_file.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "keys/access.hpp"
#include "keys/arguments.hpp"

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

constexpr const char* kPipelinesForm = "a mapping from names to files, as in {front: front.yaml}";

PipelineSpec read_pipeline(const Node& entry, const fs::path& folder, bool is_optimized) {
  check_name(entry.name, entry.origin);
  if (entry.name.find('/') != std::string::npos || entry.name == "." || entry.name == "..") {
    throw UsageError(entry.origin, "a pipeline's name is part of a URL, so it cannot hold a '/'");
  }
  entry.require(Node::Kind::scalar, "a pipeline file's path");
  const fs::path file = folder / entry.text();
  std::error_code error;
  if (!fs::is_regular_file(file, error)) {
    const bool is_uri = entry.written.find("://") != std::string::npos;
    if (is_uri) entry.refuse("a pipeline file's path");
    throw UsageError(entry.origin,
                     cannot_read(file.string(), error ? error.message() : "it is not a file"));
  }
  const auto document = std::make_shared<const Node>(read_document(file));
  Draft draft = read_draft(*document);
  draft.is_optimized = is_optimized;
  if (draft.sources.empty()) {
    throw UsageError(document->origin,
                     "a pipeline of the service needs its own source, as in "
                     "'sources: {cam: {uri: /dev/video0}}'");
  }
  return {entry.name, file, document,
          std::make_shared<Graph>(build_graph(draft, file.parent_path(), Purpose::serve))};
}

Credentials read_viewer(const Node& entry, const Arguments& options, const Credentials& main) {
  const std::optional user = options.find<std::string>("viewer_user");
  const std::optional password = options.find<std::string>("viewer_password");
  if (!user && !password) return {};
  const Credentials viewer{user.value_or(""), password.value_or("")};
  keep_secret(viewer.password);
  const auto refuse = [&](const char* cause) {
    throw UsageError(origin_of(entry, user ? "viewer_user" : "viewer_password"), cause);
  };
  if (viewer.user.empty() || viewer.password.empty())
    refuse("a viewer needs a 'viewer_user' and a 'viewer_password' that are not empty");
  if (main.empty()) refuse("anybody may watch without a 'user' and a 'password'; add them");
  if (viewer.user == main.user || viewer.password == main.password)
    refuse("the viewer could log in as 'user'; give it another name and another password");
  if (viewer.user.find(':') != std::string::npos) refuse("a user's name cannot hold ':'");
  return viewer;
}

std::optional<Certificate> read_certificate(const Node& entry, const Arguments& options,
                                            const fs::path& folder) {
  constexpr std::size_t kLargestPem = 1 << 20;
  const std::optional chain = options.find<std::string>("cert_file");
  const std::optional key = options.find<std::string>("key_file");
  if (!chain && !key) return std::nullopt;
  if (!chain || !key) {
    throw UsageError(origin_of(entry, chain ? "cert_file" : "key_file"),
                     "'cert_file' and 'key_file' go together; give both");
  }
  return Certificate{read_text_file(folder / *chain, kLargestPem, "a certificate"),
                     read_text_file(folder / *key, kLargestPem, "a key")};
}

HttpSpec read_http(const Node& entry, const fs::path& folder) {
  if (entry.kind != Node::Kind::empty) {
    entry.require(Node::Kind::mapping, "a mapping such as {listen: \"127.0.0.1:8080\"}");
  }
  const Arguments options = read_arguments(entry, http_parameters(), {}, "'http'");
  const std::optional address = parse_listen_address(options.get<std::string>("listen"));
  const Origin& origin = origin_of(entry, "listen");
  if (!address) throw UsageError(origin, "'listen' must be ADDRESS:PORT, as in 127.0.0.1:8080");
  HttpSpec http{*address, read_credentials(entry, options), options.get<bool>("public"),
                options.get<bool>("allow_changes"), options.get<bool>("allow_unmasked")};
  check_listener(origin, http.address, http.credentials, http.is_public);
  http.viewer = read_viewer(entry, options, http.credentials);
  http.certificate = read_certificate(entry, options, folder);
  if (http.allows_changes && http.credentials.empty()) {
    throw UsageError(origin_of(entry, "allow_changes"),
                     "'allow_changes' needs a 'user' and a 'password'; add them");
  }
  return http;
}

fs::path usual_state_folder_of(const fs::path& file) {
  // systemd lists one folder for each StateDirectory=.
  const char* variable = std::getenv("STATE_DIRECTORY");
  const std::string folders = variable != nullptr ? variable : "";
  const fs::path parent =
      folders.empty() ? file.parent_path() : fs::path(folders.substr(0, folders.find(':')));
  return fs::absolute(parent / (file.stem().string() + ".state"));
}

/// A camera, a port's path and a recording each have one owner.
void check_pipelines_apart(const ServiceSpec& service, const Node& entries) {
  std::vector<const SourceSpec*> sources;
  std::vector<const OutputSpec*> outputs;
  for (const PipelineSpec& pipeline : service.pipelines) {
    for (const SourceSpec& source : pipeline.graph->sources) {
      const auto is_same = [&](const SourceSpec* other) {
        return source.shares_device_with(*other);
      };
      if (std::ranges::any_of(sources, is_same)) {
        throw UsageError(origin_of(entries, pipeline.name),
                         fmt::format("'{}' is opened twice; branch from one source with 'input'",
                                     source.label()));
      }
      sources.push_back(&source);
    }
    for (const OutputSpec& output : pipeline.graph->outputs) {
      for (const OutputSpec* earlier : outputs) check_apart(*earlier, output);
      outputs.push_back(&output);
      const std::optional<Address>& listens = output.listens;
      if (listens && service.http && service.http->address.port == listens->port) {
        throw UsageError(origin_of(output.entry, "uri"), "'http' has this port; choose another");
      }
    }
  }
}

}  // namespace

const std::vector<Parameter>& service_parameters() {
  static const std::vector<Parameter> kService{
      {"device", Choice{{"auto", "cuda", "cpu"}}, "auto", "Where the stages run."},
      {"memory", Choice{{"auto", "mapped", "copy"}}, "auto", "How frames reach the GPU."},
      {"nvmm", Choice{{"auto", "uncached", "off"}}, "auto", "How kernels reach a Jetson's codecs."},
      {"optimize", Flag{}, true, "false is like --no-optimize."},
      {"state", Path{}, {}, "The folder for what must outlive a restart, such as drawn masks."}};
  return kService;
}

const std::vector<Parameter>& http_parameters() {
  static const std::vector kHttp = joined(
      listener_parameters(),
      {{"listen", Text{100}, "8080", "ADDRESS:PORT, or a port alone for loopback."},
       {"viewer_user", Text{256}, {}, "A second login, which can only watch and export."},
       {"viewer_password", Text{256}, {}, "Taken literally."},
       {"cert_file", Path{}, {}, "Serves HTTPS with this certificate, in PEM."},
       {"key_file", Path{}, {}, "Its key, without a passphrase."},
       {"allow_changes", Flag{}, false, "Lets the page change stages. It needs credentials."},
       {"allow_unmasked", Flag{}, false, "Gives pictures from before a mask stage too."}});
  return kHttp;
}

std::optional<Address> parse_listen_address(const std::string& text) {
  return parse_address(text.find(':') == std::string::npos ? ":" + text : text);
}

bool is_service_file(const Node& document) {
  return find_named(document.items, "pipelines") != nullptr ||
         find_named(document.items, "http") != nullptr;
}

ServiceSpec read_service_file(const fs::path& file) {
  ServiceSpec service;
  service.document = read_document(file);
  const Node& document = service.document;
  if (find_named(document.items, "stages") != nullptr) {
    throw UsageError(document.origin,
                     fmt::format("this is a pipeline; name it in a service file, as in "
                                 "'pipelines: {{camera: {}}}'",
                                 file.filename().string()));
  }
  document.require(Node::Kind::mapping, "a service file: a mapping with 'pipelines'");
  const Arguments keys =
      read_arguments(document, service_parameters(), {"pipelines", "http"}, "the service file");
  service.hardware = {keys.get<std::string>("device"), keys.get<std::string>("memory"),
                      keys.get<NvmmUse>("nvmm")};
  service.state_folder = service.usual_state_folder = usual_state_folder_of(file);
  if (const std::optional given = keys.find<std::string>("state"))
    service.state_folder = fs::absolute(file.parent_path() / *given);

  const Node* entries = find_named(document.items, "pipelines");
  if (entries == nullptr) {
    throw UsageError(document.origin, fmt::format("it needs 'pipelines': {}", kPipelinesForm));
  }
  entries->require(Node::Kind::mapping, kPipelinesForm);
  if (entries->items.empty() || entries->items.size() > kMaxPipelines) {
    throw UsageError(entries->origin, fmt::format("there are {} pipelines; give from 1 to {}",
                                                  entries->items.size(), kMaxPipelines));
  }
  if (const Node* http = find_named(document.items, "http"))
    service.http = read_http(*http, file.parent_path());
  for (const Node& entry : entries->items) {
    service.pipelines.push_back(
        read_pipeline(entry, file.parent_path(), keys.get<bool>("optimize")));
  }
  check_pipelines_apart(service, *entries);
  return service;
}

}  // namespace edgepipe
