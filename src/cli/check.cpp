#include <map>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/hardware.hpp"
#include "cli/pipelines.hpp"
#include "cli/standard_output.hpp"
#include "cli/step_list.hpp"
#include "graph/copies.hpp"
#include "graph/dry_plan.hpp"
#include "graph/service_file.hpp"
#include "outputs/result_json.hpp"
#include "runtime/active_plan.hpp"
#include "runtime/source_packets.hpp"
#include "service/service.hpp"
#include "sources/source.hpp"

namespace edgepipe::cli {
namespace {

constexpr const char* kInNvmm = ", in NVMM";

struct Label {
  std::string uri;
  std::string memory = {};
};

/// By source.
using Labels = std::map<std::string, Label>;

std::string what_is_written(const OutputSpec& output, const Plan& plan) {
  if (output.results() != nullptr) return output.takes_events() ? "events" : "results";
  if (output.is_copy()) return "its own packets";
  const PlannedOutput& planned =
      *find_named(plan.outputs, output.packets() != nullptr ? output.encoder : output.name);
  return describe(planned.picture.format) + (planned.in_surface ? kInNvmm : "");
}

void print_graph(std::FILE* out, const Graph& graph, const std::string& lane, const Plan& plan,
                 const Labels& labels) {
  const auto row = [out](const std::string& kind, const std::string& name, const std::string& what,
                         const std::string& format) {
    fmt::print(out, "  {:<7} {:<12} {:<30} {}\n", kind, name, printable(what), format);
  };
  fmt::print(out, "\nGraph\n");
  if (labels.contains(lane))
    row("source", lane, labels.at(lane).uri, describe(plan.source.format) + labels.at(lane).memory);
  for (const StageSpec& stage : graph.stages) {
    if (stage.lane != lane) continue;
    row("stage", stage.name, stage.description(),
        stage.picture == stage.name ? describe(find_named(plan.stages, stage.name)->picture.format)
                                    : "results");
    if (const Result* fixed = find_named(plan.fixed_results, stage.name))
      fmt::print(out, "{:23}{}\n", "", json_text(fields_of(fixed->value)));
  }
  for (const OutputSpec* output : graph.outputs_of(lane)) {
    const std::optional when = output->when();
    row("output", output->name, output->label + " from " + output->input,
        what_is_written(*output, plan) + (when ? ", when " + *when : ""));
  }
}

/// A Graphviz string, with each item on its own line.
std::string quoted(const std::vector<std::string>& lines) {
  std::vector<std::string> escaped;
  for (const std::string& line : lines) {
    escaped.emplace_back();
    for (const char letter : printable(line)) {
      if (letter == '"' || letter == '\\') escaped.back() += '\\';
      escaped.back() += letter == '&' ? "&amp;" : std::string(1, letter);
    }
  }
  return '"' + join(escaped, "\\n") + '"';
}

void print_dot(std::FILE* out, const Graph& graph, const Plans& plans, const Labels& labels) {
  const auto node = [out](const std::string& id, const char* shape,
                          const std::vector<std::string>& label) {
    fmt::print(out, "  {} [shape={}, label={}];\n", quoted({id}), shape, quoted(label));
  };
  const auto edge = [out](const std::string& from, const std::string& to) {
    fmt::print(out, "  {} -> {};\n", quoted({from}), quoted({to}));
  };
  fmt::print(out, "digraph pipeline {{\n  rankdir=LR;\n");
  for (const auto& [name, label] : labels)
    node(name, "ellipse", {name, label.uri, describe(plans.at(name)->source.format)});
  for (const StageSpec& stage : graph.stages) {
    const PlannedStage* planned = find_named(plans.at(stage.lane)->stages, stage.name);
    node(stage.name, "box",
         {stage.name, stage.type->name,
          stage.picture == stage.name ? describe(planned->picture.format) : "results"});
    for (const std::string& input : stage.inputs) edge(input, stage.name);
  }
  for (const OutputSpec& output : graph.outputs) {
    const std::string id = "output\t" + output.name;  // No stage's name has a tab.
    node(id, "ellipse",
         {output.name, output.label,
          what_is_written(output, *plans.at(graph.lane_of(output.input)))});
    edge(output.input, id);
  }
  fmt::print(out, "}}\n");
}

std::shared_ptr<const Plan> plan_opened(const Graph& graph, const SourceSpec& spec, MemoryMode mode,
                                        const MediaContext& context, Label& label) {
  MediaContext tapped = context;
  tapped.tap = std::make_shared<SourcePackets>(context);
  const std::unique_ptr<Source> source = open_source(spec, tapped);
  if (source->gives_surfaces())
    label.memory = source->status().in_cuda_memory ? ", in GPU memory" : kInNvmm;
  const InputFormat format = InputFormat::of(*source, source->status().format);
  return std::make_shared<Plan>(
      ActivePlan(std::make_shared<Graph>(graph), spec.name, format, mode, context).plan);
}

/// "rtsp://camera -> clahe -> rtsp://127.0.0.1:8554/live"
std::string way_of(const Graph& graph, const std::string& lane, const Plan& plan) {
  const SourceSpec* source = find_named(graph.sources, lane);
  std::vector<std::string> way =
      joined({source != nullptr ? source->label() : join(find_named(graph.stages, lane)->inputs)},
             names_of(plan.stages));
  std::vector<std::string> ends;
  for (const OutputSpec* output : graph.outputs_of(lane)) ends.push_back(output->label);
  for (const auto& [picture, stage] : graph.links_from(lane)) ends.push_back(stage->name);
  if (!ends.empty()) way.push_back(join(ends));
  return printable(join(way, " -> "));
}

std::string notes_on_gpu_stages(const Graph& graph) {
  std::string notes;
  for (const StageSpec& stage : graph.stages) {
    if (!stage.type->needs_gpu) continue;
    notes += fmt::format("Stage '{}' ({}) compiles, and needs a GPU to run.\n", stage.name,
                         printable(stage.entry.origin));
  }
  return notes;
}

std::string notes_on_encodings(const Graph& graph, const Plans& plans) {
  std::string notes;
  for (const OutputSpec* output : needless_encodings(graph, plans)) {
    notes += printable(fmt::format(
        "Output '{}' ({}) encodes an untouched picture anew. If the camera sends H.264 or H.265, "
        "'input: {}' and 'codec: copy' spare that.",
        output->name, output->entry.origin, graph.timeline_of(output->input)));
    notes += '\n';
  }
  return notes;
}

/// It runs beside the service, before each reload, so it takes no GPU, camera or port.
int check_service(const CheckArguments& arguments) {
  if (arguments.dot || arguments.overrides != Overrides{}) {
    throw UsageError(
        "-i, -o, --set, --no-optimize and --dot are for a pipeline file, and this is a service "
        "file");
  }
  ServiceSpec service = read_service_file(arguments.pipeline);
  const SavedChanges saved(service);
  std::FILE* out = take_standard_output();
  check_endpoints(service);
  if (service.http) check_certificate(*service.http);
  std::string summary = printable(arguments.pipeline) + " is valid.\n";
  std::string notes;
  for (const PipelineSpec& pipeline : service.pipelines) {
    if (saved.has_lost_mask(pipeline.name)) throw UsageError(pipeline.blocked);
    if (!pipeline.blocked.empty())
      log::warning(
          fmt::format("pipeline '{}' would show no picture: {}", pipeline.name, pipeline.blocked));
    const Graph& graph = *pipeline.on_disk;
    graph.warn_of_likely_slips();
    if (service.hardware.device == "cpu") graph.refuse_gpu_stages();
    notes += notes_on_gpu_stages(graph);
    const Plans plans = dry_plans(graph, MemoryMode::host);
    notes += notes_on_encodings(graph, plans);
    for (const std::string& lane : graph.lanes())
      summary += fmt::format("  {}: {}\n", pipeline.name, way_of(graph, lane, *plans.at(lane)));
  }
  if (service.http)
    summary += fmt::format("  HTTP{} on {}\n", service.http->certificate ? "S" : "",
                           service.http->address.text());
  print_whole(out, summary + notes);
  return 0;
}

}  // namespace

int check(const CheckArguments& arguments) {
  const std::filesystem::path file = find_pipeline(arguments.pipeline);
  const Node document = read_document(file);
  if (is_service_file(document)) return check_service(arguments);
  const auto [graph, has_source] = load_pipeline(arguments, file, document);
  graph.warn_of_likely_slips();
  std::FILE* out = take_standard_output();

  // Naming a memory mode shows a GPU's plan on any machine.
  const std::optional<MemoryMode> asked = chosen_memory_mode(arguments.memory);
  const bool for_any_gpu = asked && arguments.device == "auto";
  const std::unique_ptr<Device> device = open_device(for_any_gpu ? "cpu" : arguments.device);
  MemoryMode mode = device->preferred_memory_mode();
  if (for_any_gpu || device->is_gpu()) mode = asked.value_or(mode);

  for (const OutputSpec& output : graph.outputs) preflight(output);
  Plans plans;
  Labels labels;
  for (const SourceSpec& source : graph.sources) {
    Label& label =
        labels[source.name] = {has_source ? source.label() : "(assumed; give one with -i)"};
    // A camera may be in use, or on another machine.
    if (source.is_camera() || source.is_described()) {
      preflight(source);
      label.uri += " (not opened)";
    } else if (has_source) {
      plans[source.name] =
          plan_opened(graph, source, mode, {*device, named<NvmmUse>(arguments.nvmm)}, label);
    }
  }
  plans = dry_plans(graph, mode, plans);
  if (arguments.dot) {
    print_dot(out, graph, plans, labels);
    return 0;
  }
  fmt::print(out, "{} is valid.\nPlanned for {}.\n", printable(file.string()),
             describe_device(for_any_gpu ? "any GPU" : device->name(), mode));
  if (mode == MemoryMode::host) fmt::print(out, "{}", notes_on_gpu_stages(graph));
  fmt::print(out, "{}", notes_on_encodings(graph, plans));
  for (const std::string& lane : graph.lanes()) {
    print_graph(out, graph, lane, *plans.at(lane), labels);
    if (const SourceSpec* source = find_named(graph.sources, lane);
        source != nullptr && !source->is_decoded) {
      fmt::print(out, "\nIt is only copied, and so is not decoded.\n");
    } else {
      print_steps(out, *plans.at(lane), mode);
    }
  }
  return 0;
}

}  // namespace edgepipe::cli
