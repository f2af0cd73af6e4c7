// Whole frames through the executor, beside each part of their way alone.

#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include "graph/optimizer/optimizer.hpp"
#include "runtime/executor.hpp"
#include "tests/bench/suite.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::bench {
namespace {

struct Workload {
  const char* name;
  const char* stages;
};

constexpr std::array<Workload, 3> kWorkloads{{
    {"blur, equalize", "{type: gaussian}, {type: equalize}"},
    {"blur, halve", "{type: gaussian, size: 11}, {type: resize, width: 1920}"},
    {"wide blurs", "{type: gaussian, size: 15}, {type: gaussian, size: 15}, {type: equalize}"},
}};

struct Part {
  const char* name;
  MemoryMode mode;
  int frames_in_flight;
  bool uploads;
  bool computes;
  bool downloads;

  bool has(const Step& step) const {
    if (!step.is_transfer) return computes;
    return step.operation == "upload" ? uploads : downloads;
  }
};

constexpr int kUsual = ExecutorOptions{}.frames_in_flight;
constexpr int kPlenty = 16;  // So that a part alone never waits for the host.
constexpr std::array<Part, 7> kParts{{
    {"upload", MemoryMode::copy, kPlenty, true, false, false},
    {"kernels", MemoryMode::copy, kPlenty, false, true, false},
    {"download", MemoryMode::copy, kPlenty, false, false, true},
    {"both ways", MemoryMode::copy, kPlenty, true, false, true},
    {"1 in flight", MemoryMode::copy, 1, true, true, true},
    {"overlapped", MemoryMode::copy, kUsual, true, true, true},
    {"mapped", MemoryMode::mapped, kUsual, true, true, true},
}};

class FrameLoop {
 public:
  static constexpr int kFrames = 200;

  FrameLoop(const Rig& rig, const Workload& workload, const Part& part, cv::Size size)
      : part_(part) {
    const test::Image input =
        test::scene(test::make_format(PixelFormat::nv12, size.width, size.height));
    const Graph graph = test::graph_of(fmt::format("stages: [{}]", workload.stages));
    const test::Backend gpu{&rig.device(), part.mode};
    if (test::max_difference(gpu.apply(workload.stages, input),
                             test::cpu_backend().apply(workload.stages, input)) != 0) {
      throw Error("it differs from the CPU");
    }
    plan_ = rig.confined(test::plan_of(graph, input.format, part.mode));
    std::erase_if(plan_.steps, [&](const Step& step) { return !part.has(step); });
    plan_.batches.clear();
    optimizer::batch_steps(plan_);
    for (Frame& frame : frames_) frame = test::to_frame(input, rig.device());
    executor_ =
        std::make_unique<Executor>(plan_, rig.device(), ExecutorOptions{part.frames_in_flight});
  }

  /// Seconds by the wall clock, from the first frame in to the last frame out.
  double time() {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kFrames + part_.frames_in_flight; ++i) {
      if (i >= part_.frames_in_flight) executor_->collect();
      if (i < kFrames) executor_->submit(frames_.at(i % frames_.size()));
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  Part part_;
  Plan plan_;
  std::array<Frame, 8> frames_;
  std::unique_ptr<Executor> executor_;
};

std::string case_name(const Workload& workload, const std::string& part) {
  return fmt::format("overlap/{}/{}", workload.name, part);
}

void print_summary(const Suite& suite) {
  fmt::print(
      "\nMicroseconds for an NV12 frame. The share is the slowest part alone / overlapped.\n{:<16}",
      "stages");
  for (const Part& part : kParts) fmt::print("{:>12}", part.name);
  fmt::print("{:>8}\n", "share");
  for (const Workload& workload : kWorkloads) {
    const auto time = [&](const std::string& part) {
      return suite.median(case_name(workload, part));
    };
    if (time("overlapped") == 0) continue;
    fmt::print("{:<16}", workload.name);
    for (const Part& part : kParts) fmt::print("{:>12.1f}", time(part.name));
    fmt::print("{:>7.0f}%\n", 100 * std::max({time("upload"), time("kernels"), time("download")}) /
                                  time("overlapped"));
  }
}

}  // namespace

std::function<void()> add_overlap_benchmarks(Suite& suite, const Rig& rig, cv::Size size) {
  for (const Workload& workload : kWorkloads) {
    for (const Part& part : kParts) {
      suite.add(case_name(workload, part.name), [&, size] {
        const auto loop = std::make_shared<FrameLoop>(rig, workload, part, size);
        return Suite::Batch{FrameLoop::kFrames, [loop] { return loop->time(); }};
      });
    }
  }
  return [&suite] { print_summary(suite); };
}

}  // namespace edgepipe::bench
