#include <cstdlib>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/hardware.hpp"
#include "cli/pipelines.hpp"
#include "service/main_loop.hpp"

namespace edgepipe::cli {
namespace {

constexpr const char* kPreviewOption = "--preview";

void refuse_options_of_whole_runs(const RunArguments& arguments) {
  for (const auto& [option, is_given] : {std::pair{"--start", !arguments.overrides.start.empty()},
                                         {"--duration", !arguments.overrides.duration.empty()},
                                         {"--report", !arguments.report.empty()},
                                         {"--trace", !arguments.trace.empty()},
                                         {"--overwrite", arguments.overwrite},
                                         {"--frames-in-flight", arguments.frames_in_flight != 0}}) {
    if (is_given) throw UsageError(option, "it does not go with --preview; leave one out");
  }
}

HttpSpec preview_http(const std::string& listen) {
  const std::optional address = parse_listen_address(listen.empty() ? "8080" : listen);
  if (!address || !address->is_numeric()) {
    throw UsageError("--listen", "give a port, or an IP address and a port, as in 0.0.0.0:8080");
  }
  HttpSpec http{.address = *address,
                .credentials = {},
                .allows_changes = true,
                .allows_unmasked = true,
                .opens_on_tuning = true};
  if (const char* password = std::getenv("EDGEPIPE_PASSWORD");
      password != nullptr && *password != '\0') {
    keep_secret(password);
    http.credentials = {"edgepipe", password};
  } else if (!address->is_loopback()) {
    throw UsageError("--listen",
                     fmt::format("anybody who can reach {} could watch and change it; set "
                                 "EDGEPIPE_PASSWORD, and log in as edgepipe",
                                 address->text()));
  }
  return http;
}

/// The file's outputs are those of the place where it will run. Null ones keep their stages
/// running.
void discard_outputs_of_file(Draft& draft) {
  if (draft.outputs.empty())
    draft.outputs.push_back({Node::Kind::mapping, "output", {}, {}, kPreviewOption});
  for (Node& output : draft.outputs) {
    const Node* uri = find_named(output.items, "uri");
    if (uri == nullptr || !uri->from_command_line) set_uri(output, "null://", kPreviewOption);
  }
}

/// A picture would otherwise come once a second, and a control take that long to show.
void repeat_stills_often(const std::filesystem::path& folder, Draft& draft) {
  for (Node& source : draft.sources) {
    const SourceSpec spec = read_source(source, folder, Purpose::serve);
    if (has_picture_extension(spec.path) && !spec.is_sequence && spec.forced_rate().numerator == 0)
      set_text(source, "fps", "10", kPreviewOption);
  }
}

PipelineSpec preview_pipeline(const RunArguments& arguments) {
  const std::filesystem::path file = find_pipeline(arguments.pipeline);
  const auto document = std::make_shared<const Node>(read_document(file));
  Draft draft = read_pipeline(*document);
  if (!has_source(draft, arguments.overrides)) throw UsageError(kNoSource);
  Overrides overrides = arguments.overrides;
  overrides.no_audio = overrides.no_audio || overrides.outputs.empty();  // Nobody would miss it.
  apply_overrides(overrides, draft);
  discard_outputs_of_file(draft);
  repeat_stills_often(file.parent_path(), draft);
  return {file.stem(), file, document,
          std::make_shared<const Graph>(build_graph(draft, file.parent_path(), Purpose::serve))};
}

ServiceSpec preview_service(const RunArguments& arguments) {
  ServiceSpec spec;
  spec.http = preview_http(arguments.listen);
  spec.pipelines = {preview_pipeline(arguments)};
  spec.hardware = {arguments.device, arguments.memory, named<NvmmUse>(arguments.nvmm)};
  return spec;
}

}  // namespace

int preview(const RunArguments& arguments) {
  refuse_options_of_whole_runs(arguments);
  MainLoop loop;
  const ServiceSpec spec = preview_service(arguments);
  check_endpoints(spec);
  Service service(
      spec.pipelines.front().file, spec, [&] { return preview_service(arguments); },
      open_device(arguments.device));
  log::note("open that address in a browser; Ctrl-C ends the preview, and saves nothing");
  return loop.run(service);
}

}  // namespace edgepipe::cli
