#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include <opencv2/core/mat.hpp>

#include "calibrate/inputs.hpp"
#include "runtime/active_plan.hpp"

namespace edgepipe::calibrate {

/// Gives an input's frames as a pipeline's first stage would see them, one by one, on the CPU.
class GrayReader {
 public:
  /// Waits for the first frame. A stop ends that wait with an error, and later ends the frames.
  GrayReader(const Input& input, const std::stop_token& stop);

  const Source& source() const { return *source_; }

  /// Nothing at the end.
  std::optional<Frame> read() { return source_->read(); }

  /// For the frame that `read` gave last.
  cv::Mat gray(Frame frame);

 private:
  std::shared_ptr<const Graph> graph_;
  std::unique_ptr<Device> device_ = open_cpu_device();
  MediaContext context_{*device_};
  std::unique_ptr<Source> source_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::unique_ptr<ActivePlan> active_;
};

}  // namespace edgepipe::calibrate
