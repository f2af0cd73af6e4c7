// Whole pipelines through the executor: optimised, plain, and as a chain of NPP's calls.

#include <chrono>
#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "checkup/workbench.hpp"
#include "device/pool.hpp"
#include "kernels/composition/copy.hpp"
#include "runtime/executor.hpp"
#include "tests/bench/chain.hpp"
#include "tests/bench/suite.hpp"
#include "tests/support/process.hpp"
#include "tests/support/source_dir.hpp"

namespace edgepipe::bench {
namespace {

using WallClock = std::chrono::steady_clock;

constexpr int kRounds = 200;

double seconds_since(WallClock::time_point start) {
  return std::chrono::duration<double>(WallClock::now() - start).count();
}

std::string chain_yaml(cv::Size size) {
  static const Workbench kFolder(NvmmUse::cached);
  const double focal_length = kChainFocalLength * size.width;
  std::ofstream(kFolder.path("lens.yaml")) << fmt::format(
      "{{width: {0}, height: {1}, k: [{2}, 0, {3}, 0, {2}, {4}, 0, 0, 1], d: [{5}, 0, 0, 0, 0]}}",
      size.width, size.height, focal_length, (size.width - 1) / 2.0, (size.height - 1) / 2.0,
      kChainDistortion);
  return fmt::format(
      "stages: [{{type: undistort, calibration: '{}'}}, {{type: gaussian, size: 5}}, {{type: "
      "equalize}},"
      " {{type: convolve, kernel: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]}}, {{type: levels, gamma: "
      "{}}},"
      " {{type: resize, width: {}, height: {}}}]",
      std::string(kFolder.path("lens.yaml")), kChainGamma, size.width * 2 / 3, size.height * 2 / 3);
}

std::string low_light_yaml() {
  std::ostringstream text;
  text << std::ifstream(test::source_dir() / "pipelines/low-light.yaml").rdbuf();
  return text.str();
}

test::Image as_nv12(const cv::Mat& luma) {
  test::Image image = test::scene(test::make_format(PixelFormat::nv12, luma.cols, luma.rows));
  image.planes[0] = luma.clone();
  return image;
}

struct Way {
  const char* name;
  bool is_optimized;
  bool is_timed = false;
  bool has_transfers = false;  ///< Otherwise frames stay in GPU memory, as between hardware codecs.
};

constexpr std::array<Way, 4> kWays{{{"optimised", true},
                                    {"--no-optimize", false},
                                    {"stages timed", true, true},
                                    {"with transfers", true, false, true}}};

class PipelineLoop {
 public:
  PipelineLoop(const Rig& rig, const std::string& yaml, const test::Image& input, const Way& way)
      : rig_(rig) {
    const Graph graph =
        test::graph_of(yaml, {{"test://"}, {"a.mp4"}, {}, {}, {}, false, !way.is_optimized});
    CodecNeeds codecs{.source_in_surface = !way.has_transfers};
    codecs.of_encoder = [&](const OutputSpec& /*output*/, const VideoFormat& /*format*/) {
      return EncoderNeeds{{PixelFormat::nv12}, !way.has_transfers};
    };
    plan_ = rig.confined(
        make_plan(graph, graph.sources[0].name, input.format, MemoryMode::copy, codecs));
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      frames_[i] = way.has_transfers ? test::to_frame(input, rig.device()) : in_gpu_memory(input);
      surfaces_[i] = make_surface(plan_.outputs[0].picture.format);
    }
    executor_ = std::make_unique<Executor>(
        plan_, rig.device(), ExecutorOptions{.timed = way.is_timed},
        [this](std::size_t /*output*/) { return surfaces_.at(drawn_++ % surfaces_.size()); });
    if (test::max_difference(
            first_result(),
            test::cpu_backend().process(test::graph_of(yaml), input).images.at("output")) != 0)
      throw Error("it differs from the CPU");
  }

  struct Seconds {
    double in_all = 0;  ///< From the first frame in to the last frame out.
    double submitting = 0;
  };

  /// A slot is always free, so `submit` never waits.
  Seconds time() {
    constexpr int kInFlight = ExecutorOptions{}.frames_in_flight;
    Seconds seconds;
    const auto start = WallClock::now();
    for (int i = 0; i < kRounds + kInFlight; ++i) {
      if (i >= kInFlight) executor_->collect();
      if (i >= kRounds) continue;
      const auto before = WallClock::now();
      executor_->submit(frames_.at(i % frames_.size()));
      seconds.submitting += seconds_since(before);
    }
    seconds.in_all = seconds_since(start);
    return seconds;
  }

 private:
  Canvas make_surface(const VideoFormat& format) const {
    const auto memory = std::make_shared<std::vector<Memory>>();
    Canvas canvas{{}, memory};
    for (const PlaneShape& shape : plane_shapes(format)) {
      memory->push_back(rig_.device().allocate(aligned_bytes(shape), MemoryKind::device));
      canvas.planes.push_back(aligned_plane(shape, memory->back().get()));
    }
    return canvas;
  }

  Frame in_gpu_memory(const test::Image& image) const {
    const Canvas canvas = make_surface(image.format);
    for (std::size_t i = 0; i < image.planes.size(); ++i)
      kernels::copy(rig_.handle(), test::view_of(image.planes[i]), canvas.planes[i]);
    rig_.wait();
    return {image.format, canvas.finished(), {}};
  }

  test::Image first_result() {
    executor_->submit(frames_[0]);
    const auto frame = executor_->collect().value_or(FinishedFrame{}).outputs.at(0);
    test::Image image = test::noise(frame.format);
    for (std::size_t i = 0; i < image.planes.size(); ++i)
      kernels::copy(rig_.handle(), frame.planes[i].view, test::view_of(image.planes[i]));
    rig_.wait();
    return image;
  }

  const Rig& rig_;
  Plan plan_;
  std::array<Frame, 16> frames_;
  std::array<Canvas, 16> surfaces_;
  std::size_t drawn_ = 0;
  std::unique_ptr<Executor> executor_;
};

[[maybe_unused]] Suite::Batch time_npp(const Rig& rig, const test::Image& input,
                                       const NppChain& chain) {
  constexpr double kLeastDecibels = 25;  // NPP resizes from other positions.
  chain.launch();
  const test::Outcome ours =
      test::cpu_backend().process(test::graph_of(chain_yaml(input.planes[0].size())), input);
  if (const double decibels = cv::PSNR(chain.luma(), ours.images.at("output").planes[0]);
      decibels < kLeastDecibels)
    throw Error(fmt::format("its picture is not like ours: {:.1f} dB", decibels));
  return {kRounds, [chain, &rig] {
            const auto start = WallClock::now();
            for (int i = 0; i < kRounds; ++i) chain.launch();
            rig.wait();
            return seconds_since(start);
          }};
}

void add_ways(Suite& suite, const Rig& rig, const std::string& name,
              const std::function<std::string()>& yaml, const test::Image& input) {
  using Seconds = PipelineLoop::Seconds;
  for (const Way& way : kWays) {
    for (const auto part : {&Seconds::in_all, &Seconds::submitting}) {
      const char* ending = part == &Seconds::in_all ? "" : "/submit";
      suite.add(fmt::format("pipeline/{}/{}{}", name, way.name, ending), [=, &rig, &way] {
        const auto loop = std::make_shared<PipelineLoop>(rig, yaml(), input, way);
        return Suite::Batch{kRounds, [loop, part] { return loop->time().*part; }};
      });
    }
  }
}

void print_pipelines(const Suite& suite) {
  for (const std::string pipeline : {"chain", "low-light"}) {
    const std::string prefix = "pipeline/" + pipeline + "/";
    const double ours = suite.median(prefix + kWays[0].name);
    if (ours == 0) continue;
    fmt::print("\nMicroseconds for an NV12 frame.\n{:<16}{:>10}{:>14}{:>10}\n", pipeline, "frame",
               "/ optimised", "submit");
    for (const std::string way :
         {kWays[0].name, kWays[1].name, kWays[2].name, kWays[3].name, "NPP", "NPP, planar"}) {
      const double time = suite.median(prefix + way);
      const double submit = suite.median(prefix + way + "/submit");
      if (time > 0)
        fmt::print("{:<16}{:>10.1f}{:>14.2f}{:>10}\n", way, time, time / ours,
                   submit > 0 ? fmt::format("{:.1f}", submit) : "");
    }
  }
}

}  // namespace

std::function<void()> add_pipeline_benchmarks(Suite& suite, const Rig& rig,
                                              const cv::Mat& picture) {
  const test::Image input = as_nv12(picture);
  add_ways(suite, rig, "chain", [size = picture.size()] { return chain_yaml(size); }, input);
  if constexpr (EDGEPIPE_WITH_NPP) {
    suite.add("pipeline/chain/NPP",
              [=, &rig] { return time_npp(rig, input, make_npp_chain(rig, input, false)); });
    suite.add("pipeline/chain/NPP, planar",
              [=, &rig] { return time_npp(rig, input, make_npp_chain(rig, input, true)); });
  }
  cv::Mat full_hd;
  cv::copyMakeBorder(picture, full_hd, 0, 1080, 0, 1920, cv::BORDER_REFLECT);
  add_ways(suite, rig, "low-light", low_light_yaml, as_nv12(full_hd({0, 0, 1920, 1080})));
  return [&suite] { print_pipelines(suite); };
}

}  // namespace edgepipe::bench
