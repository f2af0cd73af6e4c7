// Whole pipelines of several lanes, and what flows between them.

#include <gmock/gmock.h>

#include "graph/dry_plan.hpp"
#include "media/packet.hpp"
#include "runtime/pipeline.hpp"
#include "tests/runtime/toy_stages.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/calling_output.hpp"

namespace edgepipe::test {
namespace {

constexpr const char* kToyChain = "{type: toy_look, fps: 2}, {type: toy_count}, {type: toy_paint}";

PipelineSpec spec_of(Graph graph) {
  return {{}, {}, {}, std::make_shared<Graph>(std::move(graph))};
}

class Links : public OnBackend {
 protected:
  void TearDown() override { on_toy_look() = nullptr; }

  PipelineOptions options() const {
    PipelineOptions options(*backend.device, {}, NvmmUse::cached);
    options.memory = backend.mode;
    return options;
  }

  /// Its first output gives the first pixel of each frame to `pixels`.
  Graph small_graph(const std::string& source_keys, const std::string& stages) {
    Graph graph = graph_of("sources: {cam: {uri: 'test://', width: 64, height: 48, " + source_keys +
                               "}}\nstages: [" + stages + "]",
                           {{}, {"null://"}, {}});
    graph.outputs[0].takes = TakesFrames{calling<FrameSink>([this](const Frame& frame) {
      const std::scoped_lock lock(mutex_);
      pixels_.push_back(*frame.planes[0].view.data);
    })};
    return graph;
  }

  static PipelineStatus run(const Graph& graph, const PipelineOptions& with) {
    const Pipeline pipeline(spec_of(graph), with);
    EXPECT_TRUE(pipeline.wait_until(Clock::now() + std::chrono::minutes(2)));
    pipeline.check();
    return pipeline.status();
  }

  std::vector<int> pixels() const {
    const std::scoped_lock lock(mutex_);
    return pixels_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<int> pixels_;
};

TEST_P(Links, GiveEachFrameOfAFileItsOwnResultHoweverSlowThatIs) {
  on_toy_look() = [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
  const PipelineStatus status = run(small_graph("fps: 10, frames: 43", kToyChain), options());
  std::vector<int> expected(43);
  for (int frame = 0; frame < 43; ++frame) expected[frame] = 1 + frame / 5;
  EXPECT_EQ(pixels(), expected);
  ASSERT_EQ(status.lanes.size(), 1);
  EXPECT_EQ(status.lanes[0].outputs.at(0).status.frames, 43);
}

TEST_P(Links, LetAStuckLaneHoldUpNoOtherOfALiveSource) {
  Channel<bool> turns(1);
  turns.push(true);
  on_toy_look() = [&] { turns.pop(); };
  const Pipeline pipeline(spec_of(small_graph("fps: 200", kToyChain)), options());
  await([&] { return std::ranges::count(pixels(), 1) >= 400; });  // Four of its turns.
  EXPECT_EQ(pixels().back(), 1);
  turns.close();
  await([&] { return pixels().back() > 1; });
}

TEST_P(Links, KeepAHostStagesStateAcrossAReload) {
  PipelineOptions lasting = options();
  lasting.keeps_running = true;
  const std::string chain = "{type: toy_look, fps: 20}, {type: toy_count}, {type: toy_paint}";
  Pipeline pipeline(spec_of(small_graph("fps: 100", chain)), lasting);
  for (const char* before :
       {"{type: flip}, ", "{type: mask, polygons: [[[0, 0], [1, 0], [1, 1]]]}, ", ""}) {
    const int so_far = pixels().empty() ? 0 : pixels().back();
    await([&] { return !pixels().empty() && pixels().back() >= so_far + 3; });
    const PipelineSpec spec = spec_of(small_graph("fps: 100", before + chain));
    pipeline.adopt(spec, pipeline.prepare(spec));
  }
  const int so_far = pixels().back();
  await([&] { return pixels().back() >= so_far + 3; });
  await([&] { return pipeline.close(); });
  EXPECT_TRUE(std::ranges::is_sorted(pixels()));
  EXPECT_EQ(pipeline.status().restarts, 0);
}

TEST_P(Links, KeepAMosaicsPicturesOnTheDevice) {
  const std::string source = "{uri: 'test://', width: 64, height: 48, frames: 10, pattern: ";
  Graph graph = graph_of("sources: {a: " + source + "ball}, b: " + source + R"(bars}}
stages:
  - {name: soft, type: gaussian, input: a}
  - {name: dark, type: levels, gamma: 0.5, input: b}
  - {type: mosaic, input: [soft, dark], width: 128, height: 48})",
                         {{}, {"null://"}, {}});
  std::vector<Image> images;
  graph.outputs[0].takes = TakesFrames{
      calling<FrameSink>([&](const Frame& frame) { images.push_back(from_frame(frame)); })};
  const PipelineStatus status = run(graph, options());
  run(graph, {*cpu_backend().device, {}, NvmmUse::cached});
  ASSERT_EQ(images.size(), 20);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(max_difference(images[i], images[10 + i]), 0) << i;
  if (backend.mode != MemoryMode::copy) return;

  // Each input goes up once, and the result, of twice the size, comes down.
  std::uint64_t copied = 0;
  for (const LaneStatus& lane : status.lanes) copied += lane.measured.gpu_copied_bytes;
  EXPECT_EQ(copied, 10 * 4 * (64 * 48 * 3 / 2));
  const Plans plans = dry_plans(graph, backend.mode);
  for (const char* lane : {"a", "b"})
    EXPECT_THAT(plans.at(lane)->steps,
                testing::Each(testing::Field(&Step::operation, testing::Ne("download"))));
}

RUN_ON(Links, "cpu", "cpu_copy", "cpu_mapped", "cuda_copy", "cuda_mapped");

TEST(EncoderLinks, GiveOutputsWithEqualSettingsTheVerySamePackets) {
  Graph graph = graph_of(R"(
sources: {cam: {uri: 'test://', width: 64, height: 48, frames: 20}}
outputs:
  a: {uri: a.mp4, segment: 1h, encoder: software}
  b: {uri: b.mkv, segment: 1h, encoder: software}
  c: {uri: c.ts, segment: 1h, encoder: software}
  better: {uri: d.ts, segment: 1h, encoder: software, quality: 90})",
                         {});
  std::array<std::vector<std::shared_ptr<GstBuffer>>, 4> packets;
  for (std::size_t i = 0; i < packets.size(); ++i) {
    std::get<TakesPackets>(graph.outputs[i].takes).open = calling<PacketSink>(
        [&own = packets.at(i)](const Packet& packet) { own.push_back(packet.bytes); });
  }
  const Pipeline pipeline(spec_of(graph), {*cpu_backend().device, {}, NvmmUse::cached});
  ASSERT_TRUE(pipeline.wait_until(Clock::now() + std::chrono::minutes(2)));
  pipeline.check();
  EXPECT_EQ(packets[0].size(), 20);
  EXPECT_EQ(packets[1], packets[0]);
  EXPECT_EQ(packets[2], packets[0]);
  EXPECT_EQ(packets[3].size(), 20);
  EXPECT_NE(packets[3], packets[0]);
}

TEST(EncoderLinks, LetNoStuckOrFailingOutputHoldUpAnother) {
  Graph graph = graph_of(R"(
sources: {cam: {uri: 'test://', width: 64, height: 48, fps: 500}}
outputs:
  stuck: {uri: a.ts, segment: 1h, encoder: software}
  failing: {uri: b.ts, segment: 1h, encoder: software}
  healthy: {uri: c.ts, segment: 1h, encoder: software})",
                         {});
  Channel<bool> never(1);
  std::atomic<int> packets = 0;
  const auto open_of = [&](int output) -> auto& {
    return std::get<TakesPackets>(graph.outputs[output].takes).open;
  };
  open_of(0) = calling<PacketSink>([&](const Packet& /*packet*/) { never.pop(); });
  open_of(1) = calling<PacketSink>([](const Packet& /*packet*/) { throw Error("it is broken"); });
  open_of(2) = calling<PacketSink>([&](const Packet& /*packet*/) { ++packets; });
  PipelineOptions lasting(*cpu_backend().device, {}, NvmmUse::cached);
  lasting.keeps_running = true;
  const Pipeline pipeline(spec_of(graph), lasting);
  EXPECT_NO_THROW(await([&] { return packets > 700; }));  // More than a link holds.
  const PipelineStatus status = pipeline.status();
  never.close();
  const auto& outputs = status.lanes.at(0).outputs;
  EXPECT_EQ(outputs.at(0).status.frames, 0);
  EXPECT_EQ(outputs.at(1).status.error, "it is broken");
  EXPECT_EQ(outputs.at(2).status.error, "");
  EXPECT_EQ(outputs.at(2).status.failures, 0);
}

TEST(EncoderLinks, StartAReopenedOutputWithAKeyframe) {
  Graph graph = graph_of(R"(
sources: {cam: {uri: 'test://', width: 64, height: 48, fps: 100}}
outputs:
  failing: {uri: a.ts, segment: 1h, encoder: software, keyframe_interval: 1min}
  healthy: {uri: b.ts, segment: 1h, encoder: software, keyframe_interval: 1min})",
                         {});
  std::atomic<int> keyframes = 0;
  std::atomic<int> others = 0;
  std::get<TakesPackets>(graph.outputs[0].takes).open =
      calling<PacketSink>([&](const Packet& first) {
        ++(first.is_keyframe ? keyframes : others);
        throw Error("it is broken");
      });
  std::get<TakesPackets>(graph.outputs[1].takes).open =
      calling<PacketSink>([](const Packet& /*packet*/) {});
  PipelineOptions lasting(*cpu_backend().device, {}, NvmmUse::cached);
  lasting.keeps_running = true;
  const Pipeline pipeline(spec_of(graph), lasting);
  await([&] { return keyframes + others >= 3; });
  EXPECT_EQ(others, 0);
}

TEST(EncoderLinks, LeaveTheEncoderToTheOutputThatKeepsItsPicture) {
  const auto graph_with = [](const std::string& input) {
    return graph_of(
        "sources: {cam: {uri: 'test://'}}\nstages: [{type: flip}]\n"
        "outputs: {moved: {uri: a.mp4, input: " +
            input + "}, kept: {uri: b.mp4, input: cam}}",
        {});
  };
  const Graph after = graph_with("flip");
  EXPECT_EQ(after.earlier_encoder("kept", graph_with("cam")), "moved");
  EXPECT_EQ(after.earlier_encoder("moved", graph_with("cam")), "");
}

TEST(ResultLinks, AreNotBlockedByTheResultsOfAnEarlierSource) {
  using std::chrono::seconds;
  ResultLink link(/*live=*/true);
  link.set_timelines("door", "yard");
  link.write({"motion", {0, seconds(100)}, Activity{}});
  link.set_timelines("yard", "yard");
  link.write({"motion", {7, seconds(1)}, Activity{}});
  const std::vector<Result> taken = link.take_until({7, seconds(1)});
  ASSERT_EQ(taken.size(), 1);
  EXPECT_EQ(taken[0].time.index, 7);
}

TEST(ResultLinks, NeedAStageThatGivesWhatIsTaken) {
  EXPECT_THAT([] { graph_of("stages: [{type: histogram}, {type: toy_paint}]"); },
              testing::ThrowsMessage<UsageError>(
                  testing::HasSubstr("'toy_paint' needs objects from an earlier stage")));
}

}  // namespace
}  // namespace edgepipe::test
