#include "service/snapshot.hpp"

#include "media/output.hpp"
#include "runtime/executor.hpp"

namespace edgepipe {

std::string to_jpeg(const Frame& frame) {
  constexpr int kQuality = 90;
  static const Graph kGraph = build_graph(
      read_draft(parse_document(
          "{sources: {frame: {uri: 'test://'}}, outputs: {out: {uri: a.jpg}}}", "snapshot")),
      {});
  const Plan plan = make_plan(kGraph, "frame", frame.format, MemoryMode::host);
  const std::unique_ptr<Device> cpu = open_cpu_device();
  Executor executor(plan, *cpu, {.frames_in_flight = 1});
  executor.submit(frame);
  const FinishedFrame finished = executor.collect().value_or(FinishedFrame{});
  return encode_jpeg(std::get<Frame>(finished.products.at(0)), kQuality);
}

}  // namespace edgepipe
