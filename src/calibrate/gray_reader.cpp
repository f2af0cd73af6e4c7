#include "calibrate/gray_reader.hpp"

#include "kernels/cpu/as_mat.hpp"
#include "sources/excerpt.hpp"

namespace edgepipe::calibrate {

GrayReader::GrayReader(const Input& input, const std::stop_token& stop)
    : graph_(input.graph),
      source_(excerpt_of(open_source(input.source(), context_, stop), input.source())),
      on_stop_(stop, [this] { source_->interrupt(); }) {}

cv::Mat GrayReader::gray(Frame frame) {
  const Supply supply = Supply::of(*source_, frame.format);
  if (!route_ || route_->supply != supply) {
    route_ = plan_route(graph_, graph_->sources.front().name, supply, MemoryMode::host, context_);
    route_->executor = std::make_unique<Executor>(route_->plan, *device_, ExecutorOptions{1});
  }
  route_->executor->submit(std::move(frame));
  const FinishedFrame finished = route_->executor->collect().value_or(FinishedFrame{});
  return kernels::cpu::as_mat(std::get<Frame>(finished.products.at(0)).planes.front().view).clone();
}

}  // namespace edgepipe::calibrate
