// Lanes between a source and outputs that the test drives by hand.

#include "runtime/lane.hpp"

#include <set>

#include <gmock/gmock.h>

#include "outputs/output_link.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/calling_output.hpp"

namespace edgepipe::test {
namespace {

class HandFedSource final : public Source {
 public:
  bool is_live() const override { return true; }
  SourceStatus status() const override { return {}; }
  void interrupt() override { frames.close(); }
  bool gives_surfaces() const override { return false; }
  std::optional<Frame> read() override { return frames.pop(); }

  Channel<Frame> frames{2};
};

class Lanes : public OnBackend {
 protected:
  std::shared_ptr<const Graph> graph_with(const std::string& stages) {
    const auto graph = std::make_shared<Graph>(graph_of("stages: [" + stages + "]"));
    graph->outputs[0].takes = TakesFrames{[this](const OutputContext& /*context*/) {
      ++outputs_opened;
      return std::make_unique<CallingOutput<FrameSink>>(
          [this](const Frame& frame) { results.push_back(from_frame(frame)); });
    }};
    return graph;
  }

  void start(const std::string& stages) {
    PipelineOptions options(*backend.device, backend.mode, NvmmUse::cached);
    options.timed = true;
    lane = lane_of("input", source, options);
    lane->adopt(graph_with(stages), nullptr);
    lane->start();
  }

  void feed(const Image& image) const { source->frames.push(to_frame(image, *backend.device)); }

  void finish() const {
    lane->stop();
    await([&] { return lane->has_ended(); });
    lane->check();
  }

  static Image picture(int seed, int width = 322, int height = 182) {
    return noise(make_format(PixelFormat::nv12, width, height), seed);
  }

  std::shared_ptr<HandFedSource> source = std::make_shared<HandFedSource>();
  std::vector<Image> results;
  int outputs_opened = 0;
  std::unique_ptr<Lane> lane;
};

TEST_P(Lanes, SwapStagesBetweenTwoFramesAndLoseNone) {
  const std::array<std::string, 3> versions{"{type: gaussian, size: 7}, {type: equalize}",
                                            "{type: resize, width: 160}", "{type: sobel}"};
  constexpr int kFrames = 120;
  start(versions[0]);
  auto camera = std::async(std::launch::async, [&] {
    for (int i = 0; i < kFrames; ++i) feed(picture(i + 1));
  });
  for (std::size_t next = 1; !is_ready(camera); ++next) {
    const auto graph = graph_with(versions.at(next % versions.size()));
    lane->adopt(graph, lane->prepare(graph));
  }
  finish();

  ASSERT_EQ(results.size(), kFrames);
  EXPECT_EQ(outputs_opened, 1);
  std::set<std::string> seen;
  for (int i = 0; i < kFrames; ++i) {
    const auto made_it = [&](const std::string& stages) {
      const Image expected = cpu_backend().apply(stages, picture(i + 1));
      return expected.format == results[i].format && max_difference(expected, results[i]) == 0;
    };
    const auto* version = std::ranges::find_if(versions, made_it);
    ASSERT_NE(version, versions.end()) << "frame " << i << " is of no one graph";
    seen.insert(*version);
  }
  EXPECT_GT(seen.size(), 1);
}

TEST_P(Lanes, RebuildThePlanForANewSize) {
  const std::string stages = "{type: gaussian}, {type: equalize}, {type: resize, height: 120}";
  const std::array inputs{picture(1, 640, 480), picture(2, 1280, 720), picture(3, 1280, 720),
                          picture(4, 640, 480)};
  start(stages);
  for (const Image& input : inputs) feed(input);
  finish();
  ASSERT_EQ(results.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_EQ(max_difference(results[i], cpu_backend().apply(stages, inputs.at(i))), 0) << i;
  }
}

TEST_P(Lanes, GiveASnapshotOfAnyStageWithoutChangingTheOutput) {
  const std::string stages = "{type: gaussian}, {type: equalize}, {type: sobel}";
  start(stages);
  for (const auto& [name, before] :
       {std::pair{"input", ""}, {"gaussian", "{type: gaussian}"}, {"sobel", stages.c_str()}}) {
    const std::shared_future<Frame> snapshot = lane->snapshot(name);
    feed(picture(5));
    EXPECT_EQ(max_difference(from_frame(snapshot.get()), cpu_backend().apply(before, picture(5))),
              0)
        << name;
  }
  finish();
  for (const Image& result : results) {
    EXPECT_EQ(max_difference(result, cpu_backend().apply(stages, picture(5))), 0);
  }
}

RUN_ON_EVERY_BACKEND(Lanes);

/// Counted in frames, so that it holds on a machine of any speed.
TEST(LiveLanes, BuildUpNoDelayBehindASlowStage) {
  const auto graph = std::make_shared<Graph>(graph_of(
      "sources: {cam: {uri: 'test://', width: 32, height: 32, fps: 300}}", {{}, {"null://"}, {}}));
  PipelineOptions options(*cpu_backend().device, {}, NvmmUse::cached);
  const std::shared_ptr<Source> source = open_source(graph->sources[0], options.context);
  Channel<std::int64_t> delivered(1);
  graph->outputs[0].takes = TakesFrames{
      calling<FrameSink>([&](const Frame& frame) { delivered.push(frame.time.index); })};
  const std::unique_ptr<Lane> lane = lane_of("cam", source, options);
  lane->adopt(graph, nullptr);
  lane->start();

  // Two are queued, one waits for a slot, two are in flight, and two are with the output.
  constexpr int kHeld = 7;
  for (int round = 1; round <= 3; ++round) {
    await([&] { return source->status().counts.dropped >= 100 * round; });
    const std::int64_t made = lane->status().frames_in();
    for (int i = 0; i < kHeld; ++i) delivered.pop();
    EXPECT_GE(delivered.pop().value_or(0), made);
  }
  delivered.close();
}

Frame numbered(std::int64_t index) { return {{}, {}, {index}}; }

TEST(OutputLinks, DropTheirOldestFramesInsteadOfWaiting) {
  Channel<std::int64_t> written(1);
  const auto open = calling<FrameSink>([&](const Frame& frame) { written.push(frame.time.index); });
  OutputLink<FrameSink> output("output", [&] { return open({}); }, /*retries=*/false, 4);
  for (int i = 0; i < 100; ++i) output.write(numbered(i));
  std::int64_t count = 1;
  while (written.pop() != 99) ++count;
  output.finish();
  EXPECT_LE(count, 6);
  EXPECT_EQ(output.status().frames, count);
  EXPECT_EQ(output.status().dropped, 100 - count);
}

TEST(OutputLinks, ReopenAfterAFailureOrPassItOn) {
  std::atomic<bool> broken = true;
  const auto open = [&] {
    return std::make_unique<CallingOutput<FrameSink>>([&](const Frame& /*frame*/) {
      if (broken) throw Error("the disk is gone");
    });
  };
  OutputLink<FrameSink> ending("ending", open, /*retries=*/false, 4);
  ending.write(numbered(0));
  EXPECT_THAT([&] { ending.finish(); }, testing::ThrowsMessage<Error>("the disk is gone"));

  OutputLink<FrameSink> lasting("lasting", open, /*retries=*/true, 4);
  lasting.write(numbered(0));
  await([&] { return lasting.status().error == "the disk is gone"; });
  broken = false;
  await([&] {
    lasting.write(numbered(1));
    return lasting.status().error.empty() && lasting.status().frames > 0;
  });
  EXPECT_EQ(lasting.status().failures, 1);
}

}  // namespace
}  // namespace edgepipe::test
