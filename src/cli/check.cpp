#include <map>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/hardware.hpp"
#include "cli/pipelines.hpp"
#include "cli/standard_output.hpp"
#include "cli/step_list.hpp"
#include "graph/service_file.hpp"
#include "graph/unseen.hpp"
#include "runtime/route.hpp"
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

std::string what_is_written(const PlannedOutput& output) {
  if (output.picture.planes.empty()) return output.findings ? "results" : "events";
  return describe(output.picture.format) + (output.in_surface ? kInNvmm : "");
}

void print_graph(std::FILE* out, const Graph& graph, const std::string& head, const Plan& plan,
                 const Labels& labels) {
  const auto row = [out](const std::string& kind, const std::string& name, const std::string& what,
                         const std::string& format) {
    fmt::print(out, "  {:<7} {:<12} {:<30} {}\n", kind, name, printable(what), format);
  };
  fmt::print(out, "\nGraph\n");
  if (labels.contains(head))
    row("source", head, labels.at(head).uri, describe(plan.source.format) + labels.at(head).memory);
  for (const PlannedStage& stage : plan.stages) {
    row("stage", stage.name, find_named(graph.stages, stage.name)->description(),
        describe(stage.picture.format));
    if (const Facts* facts = find_named(plan.facts, stage.name))
      fmt::print(out, "{:23}{}\n", "", facts->json);
  }
  for (const PlannedOutput& output : plan.outputs) {
    const OutputSpec* spec = find_named(graph.outputs, output.name);
    if (spec == nullptr) continue;
    const std::optional when = spec->when();
    row("output", output.name, spec->label() + " from " + spec->input,
        what_is_written(output) + (when ? ", when " + *when : ""));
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
    const Picture& picture = find_named(plans.at(stage.head)->stages, stage.name)->picture;
    node(stage.name, "box", {stage.name, stage.type->name, describe(picture.format)});
    for (const std::string& input : stage.inputs) edge(input, stage.name);
  }
  for (const OutputSpec& output : graph.outputs) {
    const PlannedOutput& planned =
        *find_named(plans.at(graph.head_of(output.input))->outputs, output.name);
    const std::string id = "output\t" + output.name;  // No stage's name has a tab.
    node(id, "ellipse", {output.name, output.label(), what_is_written(planned)});
    edge(output.input, id);
  }
  fmt::print(out, "}}\n");
}

std::shared_ptr<const Plan> plan_opened(const Graph& graph, const SourceSpec& spec, MemoryMode mode,
                                        const MediaContext& context, Label& label) {
  const std::unique_ptr<Source> source = open_source(spec, context);
  if (source->gives_surfaces())
    label.memory = source->status().in_cuda_memory ? ", in GPU memory" : kInNvmm;
  const Supply supply = Supply::of(*source, source->status().format);
  return std::make_shared<Plan>(
      plan_route(std::make_shared<Graph>(graph), spec.name, supply, mode, context)->plan);
}

/// "rtsp://camera -> clahe -> rtsp://127.0.0.1:8554/live"
std::string way_of(const Graph& graph, const std::string& head, const Plan& plan) {
  const SourceSpec* source = find_named(graph.sources, head);
  std::vector<std::string> way =
      joined({source != nullptr ? source->label() : join(find_named(graph.stages, head)->inputs)},
             names_of(plan.stages));
  std::vector<std::string> ends;
  for (const OutputSpec* output : graph.outputs_of(head))
    ends.push_back(output->is_inlet() ? output->location : output->label());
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
  std::string summary = printable(arguments.pipeline) + " is valid.\n";
  std::string notes;
  for (const PipelineSpec& pipeline : service.pipelines) {
    if (saved.has_lost_mask(pipeline.name)) throw UsageError(pipeline.blocked);
    if (!pipeline.blocked.empty())
      log::warning(
          fmt::format("pipeline '{}' would show no picture: {}", pipeline.name, pipeline.blocked));
    const Graph& graph = *pipeline.filed;
    graph.warn_of_likely_slips();
    if (service.hardware.get<std::string>("device") == "cpu") graph.refuse_gpu_stages();
    notes += notes_on_gpu_stages(graph);
    const Plans plans = plan_unseen(graph, MemoryMode::host);
    for (const std::string& head : graph.heads())
      summary += fmt::format("  {}: {}\n", pipeline.name, way_of(graph, head, *plans.at(head)));
  }
  if (service.http) summary += fmt::format("  HTTP on {}\n", service.http->address.text());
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
  plans = plan_unseen(graph, mode, plans);
  if (arguments.dot) {
    print_dot(out, graph, plans, labels);
    return 0;
  }
  fmt::print(out, "{} is valid.\nPlanned for {}.\n", printable(file.string()),
             describe_device(for_any_gpu ? "any GPU" : device->name(), mode));
  if (mode == MemoryMode::host) fmt::print(out, "{}", notes_on_gpu_stages(graph));
  for (const std::string& head : graph.heads()) {
    print_graph(out, graph, head, *plans.at(head), labels);
    print_steps(out, *plans.at(head), mode);
  }
  return 0;
}

}  // namespace edgepipe::cli
