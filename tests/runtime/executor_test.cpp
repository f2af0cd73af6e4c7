#include "runtime/executor.hpp"

#include <future>

#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/watched_device.hpp"

namespace edgepipe::test {
namespace {

VideoFormat format() { return make_format(PixelFormat::nv12, 322, 130); }

/// Submits frames of different noise on this thread while another collects, as a run does.
std::vector<Image> run_frames(const Backend& backend, const std::string& stages, int count) {
  const Plan plan = plan_of(graph_of("stages: [" + stages + "]"), format(), backend.mode);
  Executor executor(plan, *backend.device, {});
  std::vector<Frame> frames;
  frames.reserve(count);
  for (int i = 0; i < count; ++i)
    frames.push_back(to_frame(noise(format(), i + 1), *backend.device));

  auto collected = std::async(std::launch::async, [&] {
    std::vector<Image> images;
    while (const auto finished = executor.collect()) {
      images.push_back(from_frame(finished->outputs[0]));
    }
    return images;
  });
  for (const Frame& frame : frames) executor.submit(frame);
  executor.close();
  return collected.get();
}

class Execution : public OnBackend {};

TEST_P(Execution, TwoPipelinesAtOnceGiveWhatEachGivesAlone) {
  constexpr int kFrames = 24;
  const std::vector<std::string> stages{
      "{type: gaussian, sigma: 2}, {type: equalize}, {type: levels, gamma: 2}",
      "{type: gaussian, sigma: 2.1}, {type: convolve, kernel: [[-1, 3, -1]]}, {type: threshold, "
      "method: otsu}"};
  std::vector<std::future<std::vector<Image>>> runs;
  runs.reserve(stages.size());
  for (const std::string& list : stages) {
    runs.push_back(std::async(std::launch::async, run_frames, backend, list, kFrames));
  }
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const std::vector<Image> images = runs[run].get();
    ASSERT_EQ(images.size(), kFrames);
    for (int i = 0; i < kFrames; ++i) {
      EXPECT_EQ(max_difference(images[i], cpu_backend().apply(stages[run], noise(format(), i + 1))),
                0)
          << "pipeline " << run << ", frame " << i;
    }
  }
}

TEST_P(Execution, BranchesNeverAlterEachOthersInput) {
  const Graph graph = graph_of(R"(
stages:
  - {name: first, type: gaussian, size: 3}
  - {name: blurred, type: gaussian, size: 9}
  - {name: inverted, type: levels, output_black: 255, output_white: 0, input: first}
  - {name: also_blurred, type: gaussian, size: 5, input: input}
)",
                               {{"test://"},
                                {"input=null://", "first=null://", "blurred=null://",
                                 "inverted=null://", "also_blurred=null://"},
                                {}});
  const cv::Mat input = noise({300, 70});
  const auto blur = [](const cv::Mat& sharp, int size) {
    cv::Mat blurred;
    cv::GaussianBlur(sharp, blurred, {size, size}, 0);
    return blurred;
  };
  const std::map<std::string, cv::Mat> expected{{"input", input},
                                                {"first", blur(input, 3)},
                                                {"blurred", blur(blur(input, 3), 9)},
                                                {"inverted", 255 - blur(input, 3)},
                                                {"also_blurred", blur(input, 5)}};
  const Outcome outcome = backend.process(graph, image_of(input));
  for (const auto& [name, picture] : expected) {
    EXPECT_EQ(max_difference(outcome.images.at(name).planes[0], picture), 0) << name;
  }
}

TEST_P(Execution, AllocatesNothingAfterStartUp) {
  WatchedDevice device(*backend.device);
  const Graph graph =
      graph_of("stages: [{type: gaussian}, {type: equalize}, {type: resize, width: 64}]");
  const Plan plan = plan_of(graph, format(), backend.mode);
  const Frame frame = to_frame(noise(format()), device);
  Executor executor(plan, device, {});
  const std::size_t at_start = device.allocations();
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 4; ++i) ASSERT_TRUE(executor.submit(frame));
    for (int i = 0; i < 4; ++i) ASSERT_TRUE(executor.collect());
  }
  EXPECT_EQ(device.allocations(), at_start);
}

TEST_P(Execution, KeepsAnOutputsFrameUntilItIsLetGo) {
  const Plan plan = plan_of(graph_of("stages: [{type: levels, gamma: 2}]"), format(), backend.mode);
  Executor executor(plan, *backend.device, {.frames_in_flight = 1});
  std::vector<FinishedFrame> held;
  for (int seed = 1; seed <= 5; ++seed) {
    executor.submit(to_frame(noise(format(), seed), *backend.device));
    held.push_back(executor.collect().value_or(FinishedFrame{}));
  }
  for (int seed = 1; seed <= 5; ++seed) {
    EXPECT_EQ(
        max_difference(from_frame(held[seed - 1].outputs.at(0)),
                       cpu_backend().apply("{type: levels, gamma: 2}", noise(format(), seed))),
        0);
  }
}

TEST_P(Execution, SharesAPlaneThatNoStageChanges) {
  const Plan plan = plan_of(graph_of("stages: [{type: equalize}]"), format(), backend.mode);
  const Frame frame = to_frame(noise(format()), *backend.device);
  Executor executor(plan, *backend.device, {});
  executor.submit(frame);
  const FinishedFrame finished = executor.collect().value_or(FinishedFrame{});
  EXPECT_EQ(finished.outputs.at(0).planes[1].view.data, frame.planes[1].view.data);
}

RUN_ON(Execution, "cpu", "cpu_copy", "cpu_mapped", "cuda_copy", "cuda_mapped");

}  // namespace
}  // namespace edgepipe::test
