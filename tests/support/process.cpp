#include "tests/support/process.hpp"

#include <utility>

#include "base/text.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe::test {

Graph graph_of(const std::string& yaml, const Overrides& overrides) {
  Draft draft = read_draft(parse_document(yaml, "pipeline.yaml"));
  apply_overrides(overrides, draft);
  return build_graph(draft, "folder");
}

Plan plan_of(const Graph& graph, const VideoFormat& format, MemoryMode mode) {
  return make_plan(graph, graph.sources.front().name, format, mode);
}

std::unique_ptr<Lane> lane_of(const std::string& name, std::shared_ptr<Source> source,
                              const PipelineOptions& options) {
  const auto bus = std::make_shared<ResultBus>();
  const auto timeline = std::make_shared<Timeline>();
  timeline->host_stages = std::make_shared<HostStages>(bus, true);
  return std::make_unique<Lane>(LaneContext{name, {}, options, timeline, bus},
                                input_from(std::move(source)));
}

namespace {

Outcome outcome_of(const Graph& graph, const Plan& plan, const FinishedFrame& finished) {
  Outcome outcome{{}, {}, finished.results};
  for (const OutputSpec& output : graph.outputs) {
    if (const PlannedOutput* planned =
            find_named(plan.outputs, output.packets() != nullptr ? output.encoder : output.name)) {
      outcome.images[output.name] = from_frame(finished.outputs.at(planned - plan.outputs.data()));
    } else if (const Result* result = find_named(finished.results, output.input)) {
      outcome.records[output.name] = json_text(json_of(*result));
    }
  }
  return outcome;
}

}  // namespace

Outcome Backend::process(const Graph& graph, const Image& input, int padding) const {
  return process_all(graph, {input}, padding).front();
}

std::vector<Outcome> Backend::process_all(const Graph& graph, const std::vector<Image>& inputs,
                                          int padding, const SnapshotRequest& snapshot) const {
  const Plan plan = plan_of(graph, inputs.front().format, mode);
  const std::size_t in_flight = std::min<std::size_t>(3, inputs.size());
  Executor executor(plan, *device, {.frames_in_flight = static_cast<int>(in_flight)});
  std::vector<Outcome> outcomes;
  const PlannedStage* shown = find_named(plan.stages, snapshot.picture);
  std::optional<Image> taken;
  const Executor::Tap tap{shown != nullptr ? &shown->picture : &plan.shown,
                          [&](const Frame& frame) { taken = from_frame(frame); }};
  for (std::size_t sent = 0; outcomes.size() < inputs.size();) {
    for (; sent < std::min(inputs.size(), outcomes.size() + in_flight); ++sent) {
      Frame frame = to_frame(inputs[sent], *device, padding);
      frame.time = {static_cast<std::int64_t>(sent), sent * std::chrono::milliseconds(40)};
      const bool is_tapped = !snapshot.picture.empty() && sent == snapshot.frame;
      executor.submit(frame, std::vector(is_tapped ? 1 : 0, tap));
    }
    outcomes.push_back(outcome_of(graph, plan, executor.collect().value_or(FinishedFrame{})));
    if (const auto image = std::exchange(taken, {})) outcomes.back().images["snapshot"] = *image;
  }
  return outcomes;
}

Image Backend::apply(const std::string& stages, const Image& input) const {
  return process(graph_of("stages: [" + stages + "]"), input).images.at("output");
}

cv::Mat Backend::apply(const std::string& stages, const cv::Mat& input) const {
  return apply(stages, image_of(input)).planes.front();
}

Backend cpu_backend() {
  static const std::unique_ptr<Device> kCpu = open_cpu_device();
  return {kCpu.get(), MemoryMode::host};
}

}  // namespace edgepipe::test
