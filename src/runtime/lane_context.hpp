#pragma once

#include <functional>
#include <memory>

#include "runtime/run_files.hpp"
#include "runtime/timeline.hpp"
#include "runtime/trace.hpp"

namespace edgepipe {

/// Where and how a pipeline runs.
struct PipelineOptions {
  /// Takes what suits the device, where the user has not chosen.
  PipelineOptions(Device& device, std::optional<MemoryMode> chosen_memory, NvmmUse nvmm,
                  std::optional<int> frames_in_flight = {})
      : context{device, nvmm,
                frames_in_flight.value_or(usual_frames_in_flight(device.preferred_memory_mode()))},
        memory(device.is_gpu() && chosen_memory ? *chosen_memory : device.preferred_memory_mode()) {
  }

  MediaContext context;
  MemoryMode memory;
  bool timed = false;
  Trace* trace = nullptr;

  /// The service's policy: sources connect in the background, and whatever fails starts again.
  /// Without it, all is opened and planned before the first frame, and any failure ends the whole.
  bool keeps_running = false;

  /// Sees every event, on the thread that has it. It must not wait.
  std::function<void(const Result&)> on_event = {};

  RunFiles* files = nullptr;  ///< Has those that outputs write whole.
  bool overwrite = false;
};

/// What a pipeline gives one of its lanes.
struct LaneContext {
  std::string name;
  std::string pipeline;
  PipelineOptions options;
  std::shared_ptr<const Timeline> timeline;
  std::shared_ptr<ResultBus> bus;

  std::function<std::string(const std::string&)> take_picture = {};  ///< For its outputs.

  /// Called on the lane's thread that has failed.
  std::function<void()> on_failure = [] {};
};

/// The inputs of the running lanes that stages begin, by their names.
using LinkedInputs = std::map<std::string, std::shared_ptr<LinkedInput>>;

}  // namespace edgepipe
