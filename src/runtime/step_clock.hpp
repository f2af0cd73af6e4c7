#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "device/device.hpp"
#include "graph/plan.hpp"

namespace edgepipe {

/// On the device's clock, since start-up.
struct StepTime {
  std::chrono::nanoseconds start;
  std::chrono::nanoseconds end;

  std::chrono::nanoseconds length() const { return end - start; }
};

/// The events that time one frame's steps. Empty if they are not timed.
struct StepMarks {
  StepMarks() = default;
  StepMarks(const Plan& plan, Device& device);

  void mark_start(std::size_t step, const Stream& stream) const;
  void mark_end(std::size_t step, const Stream& stream) const;

  /// By step. Only the first has one, and those that wait for their turn.
  std::vector<std::unique_ptr<DeviceEvent>> starts;
  std::vector<std::unique_ptr<DeviceEvent>> ends;
};

class StepClock {
 public:
  /// Waits for the stream.
  StepClock(Device& device, const Stream& stream);

  /// For a frame that is finished.
  std::vector<StepTime> read(StepMarks& marks);

 private:
  std::unique_ptr<DeviceEvent> reference_;  ///< A recent event, whose time is known.
  std::chrono::nanoseconds reference_time_{};
};

}  // namespace edgepipe
