#include "service/snapshot.hpp"

#include <fmt/core.h>

#include "outputs/files/picture_output.hpp"
#include "runtime/executor.hpp"

namespace edgepipe {

std::string to_jpeg(const Frame& frame, int most_width) {
  constexpr int kQuality = 90;
  const std::string shrinking =
      frame.format.width > most_width
          ? fmt::format("{{type: resize, width: {}, method: area}}", most_width)
          : "";
  const std::string pipeline = fmt::format(
      "{{sources: {{frame: {{uri: 'test://'}}}}, stages: [{}], outputs: {{out: {{uri: a.jpg}}}}}}",
      shrinking);
  const Graph graph = build_graph(read_draft(parse_document(pipeline, "snapshot")), {});
  const Plan plan = make_plan(graph, "frame", frame.format, MemoryMode::host);
  const std::unique_ptr<Device> cpu = open_cpu_device();
  Executor executor(plan, *cpu, {.frames_in_flight = 1});
  executor.submit(frame);
  const FinishedFrame finished = executor.collect().value_or(FinishedFrame{});
  return encode_jpeg(finished.outputs.at(0), kQuality);
}

}  // namespace edgepipe
