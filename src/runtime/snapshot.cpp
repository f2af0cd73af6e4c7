#include "runtime/snapshot.hpp"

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
  return encode_picture(finished.outputs.at(0), kQuality);
}

CameraPictures::~CameraPictures() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->request = {};
}

std::function<std::string(const std::string&)> CameraPictures::taker() const {
  return [shared = shared_](const std::string& camera) -> std::string {
    constexpr int kWidest = 1280;
    constexpr std::chrono::seconds kPatience{1};  // Events wait meanwhile.
    std::unique_lock lock(shared->mutex);
    const auto frame = shared->request ? shared->request(camera) : std::shared_future<Frame>();
    lock.unlock();
    try {
      const bool comes = frame.valid() && frame.wait_for(kPatience) != std::future_status::timeout;
      return comes ? to_jpeg(frame.get(), kWidest) : "";
    } catch (const std::exception&) {
      return "";  // The pipeline has just changed.
    }
  };
}

}  // namespace edgepipe
