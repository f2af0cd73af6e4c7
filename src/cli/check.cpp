#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/set_up.hpp"
#include "graph/plan.hpp"
#include "graph/service_file.hpp"
#include "media/source.hpp"
#include "media/unopened.hpp"
#include "runtime/route.hpp"
#include "service/service.hpp"

namespace edgepipe::cli {
namespace {

constexpr VideoFormat kAssumedFormat{.pixels = PixelFormat::nv12,
                                     .width = 1920,
                                     .height = 1080,
                                     .matrix = ColorMatrix::bt709,
                                     .range = ColorRange::limited};

struct PlannedSource {
  std::string name;
  std::string label;
  Plan plan;
};

std::string describe_picture(const Picture& picture, bool in_surface) {
  return describe(picture.format) + (in_surface ? ", in NVMM" : "");
}

std::string what_is_written(const PlannedOutput& output) {
  return output.findings ? "results" : describe_picture(output.picture, output.in_surface);
}

void print_plan(std::FILE* out, const Graph& graph, const PlannedSource& source) {
  const Plan& plan = source.plan;
  const auto row = [out](const std::string& kind, const std::string& name, const std::string& what,
                         const std::string& format) {
    fmt::print(out, "  {:<7} {:<12} {:<30} {}\n", kind, name, printable(what), format);
  };
  fmt::print(out, "\nGraph\n");
  row("source", source.name, source.label, describe_picture(plan.source, plan.source_in_surface));
  for (const PlannedStage& stage : plan.stages) {
    const StageSpec& spec = *find_named(graph.stages, stage.name);
    row("stage", stage.name, spec.type->name + " of " + spec.input, describe(stage.picture.format));
  }
  for (const PlannedOutput& output : plan.outputs) {
    const OutputSpec& spec = *find_named(graph.outputs, output.name);
    row("output", output.name, spec.label() + " from " + spec.input, what_is_written(output));
  }

  fmt::print(out, "\nSteps for each frame: {} over a picture, {} transferred\n",
             plan.passes() == 1 ? "1 pass" : fmt::format("{} passes", plan.passes()),
             byte_size(plan.transferred_bytes()));
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    fmt::print(out, "  {:>2}. {}{}\n", i + 1, step.owner.empty() ? "" : step.owner + ": ",
               step.operation);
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

void print_dot(std::FILE* out, const Graph& graph, const std::vector<PlannedSource>& sources) {
  const auto node = [out](const std::string& id, const char* shape,
                          const std::vector<std::string>& label) {
    fmt::print(out, "  {} [shape={}, label={}];\n", quoted({id}), shape, quoted(label));
  };
  const auto edge = [out](const std::string& from, const std::string& to) {
    fmt::print(out, "  {} -> {};\n", quoted({from}), quoted({to}));
  };
  fmt::print(out, "digraph pipeline {{\n  rankdir=LR;\n");
  for (const auto& [name, label, plan] : sources) {
    node(name, "ellipse", {name, label, describe(plan.source.format)});
    for (const PlannedStage& stage : plan.stages) {
      const StageSpec& spec = *find_named(graph.stages, stage.name);
      node(stage.name, "box", {stage.name, spec.type->name, describe(stage.picture.format)});
      edge(spec.input, stage.name);
    }
    for (const PlannedOutput& output : plan.outputs) {
      const OutputSpec& spec = *find_named(graph.outputs, output.name);
      const std::string id = "output\t" + output.name;  // No stage's name has a tab.
      node(id, "ellipse", {output.name, spec.label(), what_is_written(output)});
      edge(spec.input, id);
    }
  }
  fmt::print(out, "}}\n");
}

/// A camera may be in use, or on another machine.
PlannedSource plan_unopened(const Graph& graph, const SourceSpec& source, MemoryMode mode) {
  check_unopened(source);
  return {source.name, source.label() + " (not opened)", make_plan_unseen(graph, source, mode)};
}

PlannedSource plan_opened(const Graph& graph, const SourceSpec& spec, MemoryMode mode,
                          const MediaContext& context) {
  const std::unique_ptr<Source> source = open_source(spec, context);
  const Supply supply{source->status().format, source->gives_surfaces(), source->is_live()};
  return {spec.name, spec.label(),
          plan_route(std::make_shared<Graph>(graph), spec.name, supply, mode, context)->plan};
}

/// It runs beside the service, before each reload, so it takes no GPU, camera or port.
int check_service(const CheckArguments& arguments) {
  const auto& [inputs, outputs, settings] = arguments.overrides;
  if (arguments.dot || !inputs.empty() || !outputs.empty() || !settings.empty()) {
    throw UsageError("-i, -o, --set and --dot are for a pipeline file, and this is a service file");
  }
  const ServiceSpec service = read_service_file(arguments.pipeline);
  std::FILE* out = take_standard_output();
  check_endpoints(service);
  std::string summary = printable(arguments.pipeline) + " is valid.\n";
  for (const PipelineSpec& pipeline : service.pipelines) {
    const Graph& graph = *pipeline.graph;
    warn_of_unread_stages(graph);
    for (const SourceSpec& source : graph.sources) {
      std::vector<std::string> ends;
      for (const OutputSpec* output : graph.outputs_of(source.name))
        ends.push_back(output->label());
      const std::vector<std::string> stages =
          names_of(make_plan_unseen(graph, source, MemoryMode::host).stages);
      std::vector<std::string> way = joined({source.label()}, stages);
      if (!ends.empty()) way.push_back(join(ends));
      summary += fmt::format("  {}: {}\n", pipeline.name, printable(join(way, " -> ")));
    }
  }
  if (service.http) summary += fmt::format("  HTTP on {}\n", service.http->address.text());
  print_whole(out, summary);
  return 0;
}

}  // namespace

int check(const CheckArguments& arguments) {
  const std::filesystem::path file = find_pipeline(arguments.pipeline);
  const Node document = read_document(file);
  if (is_service_file(document)) return check_service(arguments);
  const auto [graph, has_source] = load_pipeline(arguments, file, document);
  warn_of_unread_stages(graph);
  std::FILE* out = take_standard_output();

  // Naming a memory mode shows a GPU's plan on any machine.
  const std::optional<MemoryMode> asked = chosen_memory_mode(arguments.memory);
  const bool for_any_gpu = asked && arguments.device == "auto";
  const std::unique_ptr<Device> device = open_device(for_any_gpu ? "cpu" : arguments.device);
  MemoryMode mode = device->preferred_memory_mode();
  if (for_any_gpu || device->is_gpu()) mode = asked.value_or(mode);

  for (const OutputSpec& output : graph.outputs) check_unopened(output);
  std::vector<PlannedSource> sources;
  for (const SourceSpec& source : graph.sources) {
    if (source.is_camera() || source.kind == SourceKind::gst) {
      sources.push_back(plan_unopened(graph, source, mode));
    } else if (has_source) {
      sources.push_back(
          plan_opened(graph, source, mode, {*device, named<NvmmUse>(arguments.nvmm)}));
    } else {
      sources.push_back({source.name, "(assumed; give one with -i)",
                         make_plan(graph, source.name, kAssumedFormat, mode)});
    }
  }
  if (arguments.dot) {
    print_dot(out, graph, sources);
    return 0;
  }
  fmt::print(out, "{} is valid.\nPlanned for {}.\n", printable(file.string()),
             describe_device(for_any_gpu ? "any GPU" : device->name(), mode));
  for (const PlannedSource& source : sources) print_plan(out, graph, source);
  return 0;
}

}  // namespace edgepipe::cli
