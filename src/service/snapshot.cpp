#include "service/snapshot.hpp"

#include <future>

#include "media/output.hpp"
#include "runtime/executor.hpp"

namespace edgepipe {
namespace {

std::string convert_and_encode(const Frame& frame) {
  constexpr int kQuality = 90;
  const Graph graph = build_graph(
      read_draft(parse_document(
          "{sources: {frame: {uri: 'test://'}}, outputs: {out: {uri: a.jpg}}}", "snapshot")),
      {});
  const Plan plan = make_plan(graph, "frame", frame.format, MemoryMode::host);
  const std::unique_ptr<Device> cpu = open_cpu_device();
  Executor executor(plan, *cpu, {.frames_in_flight = 1});
  executor.submit(frame);
  const FinishedFrame finished = executor.collect().value_or(FinishedFrame{});
  return encode_jpeg(std::get<Frame>(finished.products.at(0)), kQuality);
}

}  // namespace

std::string to_jpeg(const Frame& frame) {
  // On a thread that ends: each of HTTP's own would keep 100 kB of stack and caches afterwards.
  return std::async(std::launch::async, [&] { return convert_and_encode(frame); }).get();
}

}  // namespace edgepipe
