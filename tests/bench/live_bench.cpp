// Many live pipelines at once, as the service runs them.

#include <algorithm>
#include <thread>

#include <cuda.h>
#include <fmt/core.h>

#include "device/cuda_driver.hpp"
#include "runtime/lane.hpp"
#include "sources/live_source.hpp"
#include "tests/bench/suite.hpp"
#include "tests/support/calling_output.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::bench {
namespace {

constexpr int kPipelines = 16;
constexpr std::chrono::seconds kWarmUp{3};  // For the times. Drops count from the first frame.
constexpr std::chrono::milliseconds kStartsApart{100};  // As the service has it: three frames.
constexpr Duration kPeriod = Duration(std::chrono::seconds(1)) / 30;
constexpr const char* kPipeline = R"(
sources: {cam: {uri: "test://", width: 1920, height: 1080, fps: 30, pattern: ball}}
stages: [{type: gaussian, size: 5}, {type: equalize}, {type: resize, width: 1280, height: 720}]
outputs: {out: {uri: "null://"}})";

/// A green context is current for one thread, and a stream stays in the context that made it. So
/// this makes each lane's streams and events in the rig's.
class ConfinedDevice final : public Device {
 public:
  explicit ConfinedDevice(const Rig& rig) : rig_(rig) {
    EDGEPIPE_DRIVER(cuCtxGetCurrent)(&context_);
  }

  std::string name() const override { return rig_.device().name(); }
  MemoryMode preferred_memory_mode() const override {
    return rig_.device().preferred_memory_mode();
  }
  std::optional<GpuFacts> gpu_facts() const override { return rig_.device().gpu_facts(); }
  bool can_read(const void* address) const override { return rig_.device().can_read(address); }
  Memory allocate(std::size_t bytes, MemoryKind kind) override {
    return rig_.device().allocate(bytes, kind);
  }
  Memory register_memory(const Memory& pages, std::size_t bytes) override {
    return rig_.device().register_memory(pages, bytes);
  }
  std::shared_ptr<const EglImage> register_image(void* /*handle*/) override { return nullptr; }

  std::unique_ptr<Stream> create_stream() override {
    EDGEPIPE_DRIVER(cuCtxSetCurrent)(context_);
    auto stream = std::make_unique<ConfinedStream>(rig_.device().create_stream(),
                                                   rig_.handle().multiprocessors);
    CUcontext owner = nullptr;
    EDGEPIPE_DRIVER(cuStreamGetCtx)(stream->handle().cuda, &owner);
    if (owner != context_) throw Error("a stream is not confined to the SMs that were asked for");
    return stream;
  }

  std::unique_ptr<DeviceEvent> create_event(EventUse use) override {
    EDGEPIPE_DRIVER(cuCtxSetCurrent)(context_);
    return rig_.device().create_event(use);
  }

 private:
  class ConfinedStream final : public Stream {
   public:
    ConfinedStream(std::unique_ptr<Stream> stream, int multiprocessors)
        : stream_(std::move(stream)), multiprocessors_(multiprocessors) {}
    kernels::Stream handle() const override { return {stream_->handle().cuda, multiprocessors_}; }

   private:
    std::unique_ptr<Stream> stream_;
    int multiprocessors_;
  };

  const Rig& rig_;
  CUcontext context_ = nullptr;
};

/// Costs the CPU nothing, as a camera does: its pictures are ready in pinned memory.
class TimedCamera final : public Source {
 public:
  TimedCamera(Device& device, Clock::time_point first)
      : frame_(test::to_frame(picture(), device)),
        thread_([this, first](const std::stop_token& stop) {
          for (Clock::time_point due = first; !stop.stop_requested(); due += kPeriod) {
            std::this_thread::sleep_until(due);
            frame_.time.received = Clock::now();
            dropped_ += frames_.push_dropping_oldest(frame_) ? 1 : 0;
          }
        }) {}

  bool is_live() const override { return true; }
  SourceStatus status() const override { return {.counts = {dropped_}}; }
  void interrupt() override { frames_.close(); }
  bool gives_surfaces() const override { return false; }
  std::optional<Frame> read() override { return frames_.pop(); }

 private:
  static const test::Image& picture() {
    static const test::Image kScene = test::scene(test::make_format(PixelFormat::nv12, 1920, 1080));
    return kScene;
  }

  Frame frame_;
  Channel<Frame> frames_{2};
  std::atomic<std::int64_t> dropped_ = 0;
  std::jthread thread_;
};

/// Cameras that run free, or are triggered together; or test://, which takes half a core to paint.
enum class Cameras { free, in_step, painted };
constexpr std::array kCameraNames{"free", "in step", "test://"};

void measure(Device& device, Cameras cameras, MemoryMode mode, std::chrono::seconds length) {
  const Clock::time_point first = Clock::now() + std::chrono::seconds(1);
  const Clock::time_point from = first + kWarmUp;
  cv::RNG phases(1);
  std::array<std::vector<Duration>, kPipelines> by_pipeline;
  std::vector<std::unique_ptr<Lane>> lanes;
  for (std::vector<Duration>& latencies : by_pipeline) {
    PipelineOptions options(device, mode, NvmmUse::off);
    options.timed = true;
    // It notes how long after its arrival each frame reaches the output's own thread.
    options.keeps_running = true;
    const auto graph = std::make_shared<Graph>(test::graph_of(kPipeline, {}));
    graph->outputs[0].never_waits = false;
    graph->outputs[0].takes = TakesFrames{test::calling<FrameSink>([&](const Frame& frame) {
      if (frame.time.received >= from) latencies.push_back(Clock::now() - frame.time.received);
    })};
    const Duration phase =
        cameras == Cameras::in_step ? Duration{} : kPeriod * phases.uniform(0, 1000) / 1000;
    const Duration delay = std::ssize(lanes) * kStartsApart + phase;
    std::shared_ptr<Source> source;
    if (cameras == Cameras::painted) {
      const auto turn = [due = Clock::now() + delay] {
        return std::max(due - Clock::now(), Duration{});
      };
      source = std::make_shared<LiveSource>(graph->sources[0], options.context, turn);
    } else {
      source = std::make_shared<TimedCamera>(device, first + delay);
    }
    lanes.push_back(test::lane_of("cam", source, options));
    lanes.back()->adopt(graph, nullptr);
    lanes.back()->start();
  }
  std::this_thread::sleep_until(from + length);
  std::int64_t dropped = 0;
  std::uint64_t copied = 0;
  for (const std::unique_ptr<Lane>& lane : lanes) {
    lane->check();
    const LaneStatus status = lane->status();
    dropped += status.source.counts.dropped + status.outputs[0].status.dropped;
    copied += status.cpu_copied_bytes();
    lane->stop();
  }
  lanes.clear();

  std::vector<Duration> all;
  for (const auto& latencies : by_pipeline)
    all.insert(all.end(), latencies.begin(), latencies.end());
  std::ranges::sort(all);
  const auto milliseconds = [&](double share) {
    return 1e3 * to_seconds(
                     all.at(static_cast<std::size_t>(share * static_cast<double>(all.size() - 1))));
  };
  fmt::print("{:<9}{:<8}{:>9}{:>9}{:>11}{:>9.2f}{:>9.2f}{:>9.2f}{:>9.2f}\n",
             kCameraNames.at(static_cast<std::size_t>(cameras)), name_of(mode), all.size(), dropped,
             copied, milliseconds(0.5), milliseconds(0.99), milliseconds(0.999), milliseconds(1));
}

}  // namespace

void run_live_benchmark(const Rig& rig, std::chrono::seconds length) {
  ConfinedDevice device(rig);
  fmt::print(
      "{}, {} SMs: {} pipelines of 1080p30 for {} s. Milliseconds from received to handed on.\n",
      device.name(), rig.handle().multiprocessors, kPipelines, length.count());
  fmt::print("{:<9}{:<8}{:>9}{:>9}{:>11}{:>9}{:>9}{:>9}{:>9}\n", "cameras", "memory", "frames",
             "dropped", "CPU bytes", "median", "99%", "99.9%", "most");
  for (const Cameras cameras : {Cameras::free, Cameras::in_step, Cameras::painted}) {
    for (const MemoryMode mode : {MemoryMode::copy, MemoryMode::mapped})
      measure(device, cameras, mode, length);
  }
}

}  // namespace edgepipe::bench
