// shm://, from a plan to the shipped C++ reader.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "clients/edgepipe/shm.hpp"
#include "outputs/output.hpp"
#include "runtime/executor.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/stand_ins.hpp"

namespace edgepipe::test {
namespace {

std::string own_ring_name() { return "test-" + std::to_string(getpid()); }

Graph graph_to_ring(const std::string& stages, const std::string& format) {
  return graph_of("stages: [" + stages + "]",
                  {{"test://"}, {"shm://" + own_ring_name()}, {"output.format=" + format}});
}

class RingOutputs : public OnBackend {
 protected:
  /// All its bytes, as one row.
  cv::Mat through_ring(const std::string& stages, const std::string& format,
                       const Image& input) const {
    const Graph graph = graph_to_ring(stages, format);
    const Plan plan = plan_of(graph, input.format, backend.mode);
    const std::unique_ptr<FrameSink> output = graph.outputs[0].frames()->open({});
    shm::Reader reader(own_ring_name());
    Executor executor(plan, *backend.device, {.frames_in_flight = 1});
    executor.submit(to_frame(input, *backend.device, 3), {}, [&](std::size_t /*output*/) {
      return output->lend(plan.outputs[0].picture.format, {*backend.device});
    });
    output->write(executor.collect().value_or(FinishedFrame{}).outputs.at(0));
    EXPECT_EQ(output->status().cpu_copied_bytes, 0);

    shm::Frame frame;
    EXPECT_TRUE(reader.read(frame, Duration{}));
    EXPECT_STREQ(frame.format.name, format.c_str());
    return cv::Mat(frame.bytes, /*copyData=*/true).reshape(1, 1);
  }
};

TEST_P(RingOutputs, HoldOpenCvsPixelsInEveryFormat) {
  Image video = noise(make_format(PixelFormat::nv12, 70, 34));
  video.format.matrix = ColorMatrix::bt601;
  cv::Mat nv12;
  cv::vconcat(video.planes[0], video.planes[1].reshape(1), nv12);
  const cv::Mat rgb = noise({35, 19, 3});
  const auto converted = [](const cv::Mat& pixels, int code) {
    cv::Mat result;
    cv::cvtColor(pixels, result, code);
    return result.reshape(1, 1);
  };
  for (const char* stages : {"", "{type: flip}, {type: flip}"}) {
    EXPECT_EQ(max_difference(through_ring(stages, "nv12", video), nv12.reshape(1, 1)), 0);
    EXPECT_EQ(
        max_difference(through_ring(stages, "rgb", video), converted(nv12, cv::COLOR_YUV2RGB_NV12)),
        0);
    EXPECT_EQ(
        max_difference(through_ring(stages, "bgr", video), converted(nv12, cv::COLOR_YUV2BGR_NV12)),
        0);
    EXPECT_EQ(max_difference(through_ring(stages, "bgr", image_of(rgb)),
                             converted(rgb, cv::COLOR_RGB2BGR)),
              0);
    EXPECT_EQ(max_difference(through_ring(stages, "gray", image_of(rgb)),
                             converted(rgb, cv::COLOR_RGB2GRAY)),
              0);
  }
}

RUN_ON(RingOutputs, "cpu", "cpu_copy", "cpu_mapped", "cuda_copy", "cuda_mapped");

TEST(Rings, AreWrittenByKernelsOrElseFromGpuMemory) {
  const auto steps = [](const std::string& format, MemoryMode mode) {
    std::vector<std::string> names;
    for (const Step& step :
         plan_of(graph_to_ring("", format), make_format(PixelFormat::nv12, 64, 32), mode).steps)
      names.push_back(step.operation);
    return names;
  };
  using testing::ElementsAre;
  EXPECT_THAT(steps("rgb", MemoryMode::host), ElementsAre("nv12 to rgb"));
  EXPECT_THAT(steps("bgr", MemoryMode::mapped), ElementsAre("nv12 to bgr"));
  EXPECT_THAT(steps("rgb", MemoryMode::copy), ElementsAre("upload", "nv12 to rgb", "copy to ring"));
  EXPECT_THAT(steps("nv12", MemoryMode::mapped), ElementsAre("upload", "copy to ring"));
}

TEST(Rings, KeepTheNewestFramesReadableWhileOthersAreDrawn) {
  const MediaContext context{*cpu_backend().device};
  const std::unique_ptr<FrameSink> output = graph_to_ring("", "gray").outputs[0].frames()->open({});
  const VideoFormat format = make_format(PixelFormat::gray, 1, 1);
  shm::Reader in_order(own_ring_name(), shm::Reader::Take::next);
  shm::Reader newest(own_ring_name());
  std::deque<Canvas> drawn;
  for (int i = 1; i <= 20 + context.frames_in_flight; ++i) {
    *drawn.emplace_back(output->lend(format, context)).planes.at(0).data = i;
    if (i <= context.frames_in_flight) continue;
    output->write(Frame{format, drawn.front().finished(), {}});
    drawn.pop_front();
  }
  const auto all_of = [](shm::Reader& reader) {
    std::vector<int> values;
    for (shm::Frame frame; reader.read(frame, Duration{});) values.push_back(frame.bytes.at(0));
    return values;
  };
  EXPECT_THAT(all_of(in_order), testing::ElementsAre(16, 17, 18, 19, 20));
  EXPECT_THAT(all_of(newest), testing::ElementsAre(20));
}

using RingsOnAGpu = StandIns;

TEST_F(RingsOnAGpu, AreCopiedToByTheCpuOnlyIfTheyCannotBeRegistered) {
  const std::string job = "downscale -i test:// --set input.frames=3 -o shm://" + own_ring_name();
  EXPECT_EQ(run({}, job)["cpu_copied_bytes"], 0);
  const nlohmann::json report = run({"RegisterMemory"}, job);
  EXPECT_EQ(report["cpu_copied_bytes"], 3 * 640 * 360 * 3);
  EXPECT_EQ(report["outputs"]["output"]["frames"], 3);
  EXPECT_THAT(report["fallbacks"].dump(), testing::HasSubstr("the CPU copies each frame"));
}

}  // namespace
}  // namespace edgepipe::test
