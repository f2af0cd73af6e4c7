#include "runtime/executor.hpp"

#include <algorithm>
#include <utility>

#include "device/profiler_range.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/composition/paint.hpp"

namespace edgepipe {

namespace {

std::vector<Frame> frames_of(const std::vector<PlannedOutput>& outputs, const FrameMemory& memory,
                             const FrameTime& time) {
  std::vector<Frame> frames;
  for (const PlannedOutput& output : outputs) {
    frames.push_back({output.picture.format, {}, time, output.masks});
    for (const BufferId id : output.picture.planes)
      frames.back().planes.push_back(memory.to_keep(id));
  }
  return frames;
}

bool lasts(const Plan& plan, const Picture& picture) {
  return std::ranges::all_of(picture.planes, [&](BufferId id) { return plan.buffers[id].lasts; });
}

/// A picture of another size may have been where the rows' padding is.
void copy_with_padding(const Stream& stream, const ConstPlane& source, const Plane& copy) {
  kernels::copy(stream.handle(), source, copy);
  const PlaneShape padding{copy.stride - copy.row_samples(), copy.height};
  if (padding.width == 0) return;
  kernels::fill(stream.handle(), {padding, copy.data + copy.row_samples(), copy.stride},
                {Pool::kPadding});
}

}  // namespace

struct Executor::Slot {
  explicit Slot(FrameMemory common) : memory(std::move(common)) {}

  void queue(const Step& step, const FrameMemory& buffers) {
    const ProfilerRange range(step.label().c_str());
    reads.clear();
    writes.clear();
    for (const BufferId id : step.reads) reads.push_back(buffers.to_read(id));
    for (const BufferId id : step.writes) writes.push_back(buffers.to_write(id));
    step.run({stream->handle(), reads, writes, time, results, stream.get()});
  }

  int index = 0;
  FrameTime time;
  std::vector<Result> results;
  FrameMemory memory;  ///< Holds the source's frame until the device is done with it.
  std::vector<ConstPlane> reads;
  std::vector<Plane> writes;
  std::vector<std::function<void()>> batches;
  StepMarks marks;
  std::vector<Tap> taps;
  std::vector<Canvas> tapped;  ///< One for each.
  bool is_plain = false;
  std::unique_ptr<DeviceEvent> done;
  std::unique_ptr<Stream> stream;  ///< Last, so that its work ends before the memory is freed.
};

Executor::Executor(const Plan& plan, Device& device, const ExecutorOptions& options,
                   SurfaceSource acquire_surface)
    : plan_(plan),
      device_(device),
      acquire_surface_(std::move(acquire_surface)),
      pools_(plan.buffers.size()),
      tapped_(device),
      unlent_(device),
      // The plain steps need one, even if no kernel is left of them.
      turns_(std::max<std::size_t>(1, plan.batches.size())),
      free_(options.frames_in_flight),
      busy_(options.frames_in_flight) {
  for (const Step& step : plan.plain_steps) {
    if (step.prepare) step.prepare(device);
  }
  for (BufferId id = 0; id < plan.buffers.size(); ++id) {
    const PlacedBuffer& buffer = plan.buffers[id];
    if (!buffer.is_taken_away() || buffer.home == Home::surface || buffer.view) continue;
    pools_[id] = std::make_unique<Pool>(
        device, buffer.is_on_device() ? MemoryKind::device : MemoryKind::shared);
    pools_[id]->reserve(aligned_bytes(buffer.shape), options.frames_in_flight);
  }
  for (auto& turn : turns_) turn = device.create_event(EventUse::ordering);
  const std::unique_ptr<Stream> set_up = device.create_stream();
  const FrameMemory common(plan, device, *set_up);
  clock_ = std::make_unique<StepClock>(device, *set_up);
  for (int i = 0; i < options.frames_in_flight; ++i) {
    slots_.push_back(make_slot(common, options.timed));
    free_.push(slots_.back().get());
  }
}

Executor::~Executor() = default;

std::unique_ptr<Executor::Slot> Executor::make_slot(const FrameMemory& common, bool timed) {
  auto slot = std::make_unique<Slot>(common);
  slot->index = static_cast<int>(slots_.size());
  slot->memory.add_own_blocks(device_);
  if (timed) slot->marks = {plan_, device_};
  slot->done = device_.create_event(EventUse::waiting);
  slot->stream = device_.create_stream();
  for (const StepBatch& batch : plan_.batches) {
    const std::function work = [this, &slot = *slot, &batch] { queue_batch(slot, batch); };
    slot->batches.push_back(batch.is_replayed ? slot->stream->record(work) : work);
  }
  return slot;
}

bool Executor::submit(Frame frame, std::vector<Tap> taps, const SurfaceSource& lend,
                      std::vector<Result> results) {
  Slot* slot = free_.pop().value_or(nullptr);
  if (slot == nullptr) return false;
  const ProfilerRange range("submit frame");
  slot->time = frame.time;
  slot->results = std::move(results);
  slot->memory.set_source(std::move(frame.planes));
  acquire_outputs(*slot, lend);
  slot->taps = std::move(taps);
  slot->is_plain =
      !std::ranges::all_of(slot->taps, [&](const Tap& tap) { return lasts(plan_, *tap.picture); });
  if (slot->is_plain) {
    queue_plain_steps(*slot);
  } else {
    queue_batches(*slot);
  }
  slot->done->record(*slot->stream);
  return busy_.push(slot);
}

void Executor::acquire_outputs(Slot& slot, const SurfaceSource& lend) {
  for (BufferId id = 0; id < pools_.size(); ++id) {
    const PlaneShape& shape = plan_.buffers[id].shape;
    if (pools_[id])
      slot.memory.lend(id, pools_[id]->acquire(aligned_bytes(shape)), aligned_stride(shape));
  }
  for (std::size_t output = 0; output < plan_.outputs.size(); ++output) {
    const PlannedOutput& planned = plan_.outputs[output];
    Canvas surface;
    if (planned.in_surface) surface = acquire_surface_(output);
    if (planned.in_ring && lend) surface = lend(output);
    if (planned.in_ring && surface.planes.empty())
      surface = unlent_.acquire(planned.picture.format);
    for (std::size_t i = 0; i < surface.planes.size(); ++i) {
      slot.memory.lend(planned.picture.planes[i], Memory(surface.owner, surface.planes[i].data),
                       surface.planes[i].stride);
    }
  }
}

void Executor::queue_batches(Slot& slot) {
  for (std::size_t i = 0; i < plan_.batches.size(); ++i) {
    const StepBatch& batch = plan_.batches[i];
    if (batch.takes_turns) turns_[i]->precede(*slot.stream);
    slot.marks.mark_start(batch.first, *slot.stream);
    slot.batches[i]();
    if (batch.takes_turns) turns_[i]->record(*slot.stream);
  }
  copy_for_taps(slot, slot.memory);
}

void Executor::queue_batch(Slot& slot, const StepBatch& batch) const {
  for (std::size_t i = batch.first; i < batch.end; ++i) {
    slot.queue(plan_.steps[i], slot.memory);
    slot.marks.mark_end(i, *slot.stream);
  }
}

void Executor::queue_plain_steps(Slot& slot) {
  if (!plain_memory_) plain_memory_.emplace(slot.memory).separate_buffers(device_);
  FrameMemory& memory = *plain_memory_;
  memory.follow(slot.memory);
  for (const auto& turn : turns_) turn->precede(*slot.stream);
  for (const Step& step : plan_.plain_steps) slot.queue(step, memory);
  copy_for_taps(slot, memory);
  for (const auto& turn : turns_) turn->record(*slot.stream);
  memory.release();
}

void Executor::copy_for_taps(Slot& slot, const FrameMemory& memory) {
  for (const Tap& tap : slot.taps) {
    const Canvas& canvas = slot.tapped.emplace_back(tapped_.acquire(tap.picture->format));
    for (std::size_t i = 0; i < canvas.planes.size(); ++i)
      copy_with_padding(*slot.stream, memory.to_read(tap.picture->planes[i]), canvas.planes[i]);
  }
}

std::optional<FinishedFrame> Executor::collect() {
  Slot* slot = busy_.pop().value_or(nullptr);
  if (slot == nullptr) return std::nullopt;
  const ProfilerRange range("collect frame");
  slot->done->wait();

  FinishedFrame finished{slot->time,
                         frames_of(plan_.outputs, slot->memory, slot->time),
                         frames_of(plan_.links, slot->memory, slot->time),
                         {},
                         slot->index,
                         {}};
  if (!slot->is_plain) finished.step_times = clock_->read(slot->marks);
  for (const auto& [name, buffer, read] : plan_.results)
    finished.results.push_back(
        {name, slot->time, read(buffer ? slot->memory.to_read(*buffer) : ConstPlane{})});
  for (std::size_t i = 0; i < slot->taps.size(); ++i)
    slot->taps[i].take({slot->taps[i].picture->format, slot->tapped[i].finished(), finished.time});
  slot->taps.clear();
  slot->tapped.clear();
  slot->memory.release();
  free_.push(slot);
  return finished;
}

void Executor::close() {
  free_.close();
  busy_.close();
}

}  // namespace edgepipe
