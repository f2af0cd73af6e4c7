#include "calibrate/gray_reader.hpp"

#include "kernels/cpu/as_mat.hpp"
#include "sources/excerpt.hpp"

namespace edgepipe::calibrate {

GrayReader::GrayReader(const Input& input, const std::stop_token& stop)
    : graph_(input.graph),
      source_(excerpt_of(open_source(input.source(), context_, stop), input.source())),
      on_stop_(stop, [this] { source_->interrupt(); }) {}

cv::Mat GrayReader::gray(Frame frame) {
  const InputFormat format = InputFormat::of(*source_, frame.format);
  if (!active_ || active_->input != format) {
    active_ = std::make_unique<ActivePlan>(graph_, graph_->sources.front().name, format,
                                           MemoryMode::host, context_);
    active_->make_executor(*device_, {.frames_in_flight = 1});
  }
  active_->executor->submit(std::move(frame));
  const FinishedFrame finished = active_->executor->collect().value_or(FinishedFrame{});
  return kernels::cpu::as_mat(finished.outputs.at(0).planes.front().view).clone();
}

}  // namespace edgepipe::calibrate
