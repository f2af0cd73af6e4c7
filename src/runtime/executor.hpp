#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/channel.hpp"
#include "base/frame.hpp"
#include "device/device.hpp"
#include "device/pool.hpp"
#include "graph/plan.hpp"
#include "runtime/frame_memory.hpp"
#include "runtime/step_clock.hpp"

namespace edgepipe {

struct ExecutorOptions {
  int frames_in_flight = 4;  ///< One each to upload, compute and download, and one to hand over.
  bool timed = false;        ///< Whether to record an event between each two steps.
};

/// The CPU has one frame in its stages, and one to hand over.
inline int usual_frames_in_flight(MemoryMode mode) {
  return mode == MemoryMode::host ? 2 : ExecutorOptions{}.frames_in_flight;
}

struct FinishedFrame {
  FrameTime time;
  std::vector<Frame> outputs;  ///< These three are in the order of the plan's.
  std::vector<Frame> links;
  std::vector<Result> results;
  int stream = 0;

  /// One for each step if they are timed, unless the frame went through the plain steps.
  std::vector<StepTime> step_times;
};

/// Runs a plan on several frames at once, each in a slot with its own stream. They take turns
/// where the plan says so. One thread may submit while another collects.
class Executor {
 public:
  /// Gives a free surface of the output with this index, for those that the plan has in surfaces.
  using SurfaceSource = std::function<Canvas(std::size_t output)>;

  /// Asks for a copy of one of the plan's pictures, in shared memory. `collect` hands it over.
  /// The first tap of a picture that does not last allocates what the plain steps need.
  struct Tap {
    const Picture* picture;
    std::function<void(Frame)> take;
  };

  /// Allocates all that frames will need. The plan and the device must outlive the executor.
  Executor(const Plan& plan, Device& device, const ExecutorOptions& options,
           SurfaceSource acquire_surface = {});
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Waits for a free slot, and queues the frame's steps. The device must be able to read the
  /// frame. Returns false once closed. `lend` is for the outputs that have rings; where it gives no
  /// planes, the frame is drawn in shared memory. `results` are for a stage that takes them.
  bool submit(Frame frame, std::vector<Tap> taps = {}, const SurfaceSource& lend = {},
              std::vector<Result> results = {});

  /// Waits for the oldest frame. Returns nothing once closed and drained.
  std::optional<FinishedFrame> collect();

  void close();

 private:
  struct Slot;

  std::unique_ptr<Slot> make_slot(const FrameMemory& common, bool timed);
  void acquire_outputs(Slot& slot, const SurfaceSource& lend);
  void queue_batches(Slot& slot);
  void queue_batch(Slot& slot, const StepBatch& batch) const;
  void queue_plain_steps(Slot& slot);
  void copy_for_taps(Slot& slot, const FrameMemory& memory);

  const Plan& plan_;
  Device& device_;
  SurfaceSource acquire_surface_;
  std::vector<std::unique_ptr<Pool>> pools_;  ///< By buffer, for those that are taken away.
  Pool tapped_;
  Pool unlent_;
  std::vector<std::unique_ptr<DeviceEvent>> turns_;  ///< By batch: its end, for the latest frame.
  std::optional<FrameMemory> plain_memory_;
  std::unique_ptr<StepClock> clock_;
  std::vector<std::unique_ptr<Slot>> slots_;
  Channel<Slot*> free_;
  Channel<Slot*> busy_;
};

}  // namespace edgepipe
