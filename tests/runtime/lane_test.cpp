// Lanes between a source and outputs that the test drives by hand.

#include "runtime/lane.hpp"

#include <set>
#include <thread>

#include <gmock/gmock.h>

#include "runtime/decoupled_output.hpp"
#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

using namespace std::chrono_literals;

template <typename Condition>
void await(const Condition& condition) {
  const Clock::time_point deadline = Clock::now() + 60s;
  while (!condition()) {
    if (Clock::now() > deadline) throw Error("waited in vain");
    std::this_thread::sleep_for(1ms);
  }
}

class HandFedSource final : public Source {
 public:
  bool is_live() const override { return true; }
  SourceStatus status() const override { return {}; }
  void interrupt() override { frames.close(); }
  bool gives_surfaces() const override { return false; }
  std::optional<Frame> read() override { return frames.pop(); }

  Channel<Frame> frames{2};
};

class CallingOutput final : public Output {
 public:
  explicit CallingOutput(std::function<void(const Frame&)> call) : call_(std::move(call)) {}

  void write(const Product& product, const std::shared_ptr<Encoder>& /*encoder*/) override {
    call_(std::get<Frame>(product));
    ++frames_;
  }
  void finish() override {}
  OutputStatus status() const override { return {"", frames_}; }

 private:
  std::function<void(const Frame&)> call_;
  std::atomic<std::int64_t> frames_ = 0;
};

std::shared_ptr<const Graph> graph_with(const std::string& stages) {
  return std::make_shared<Graph>(graph_of("stages: [" + stages + "]"));
}

class Lanes : public OnBackend {
 protected:
  void start(const std::string& stages) {
    LaneOptions options(*backend.device, backend.mode, NvmmUse::cached);
    options.timed = true;
    options.open_output = [this](const OutputSpec& /*spec*/) {
      ++outputs_opened;
      return std::make_shared<CallingOutput>(
          [this](const Frame& frame) { results.push_back(from_frame(frame)); });
    };
    lane = std::make_unique<Lane>("input", source, options);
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
  LaneOptions options(*cpu_backend().device, {}, NvmmUse::cached);
  const std::shared_ptr<Source> source = open_source(graph->sources[0], options.context);
  Channel<std::int64_t> delivered(1);
  options.open_output = [&](const OutputSpec& /*spec*/) {
    return std::make_shared<CallingOutput>(
        [&](const Frame& frame) { delivered.push(frame.time.index); });
  };
  Lane lane("cam", source, options);
  lane.adopt(graph, nullptr);
  lane.start();

  // Two are queued, one waits for a slot, two are in flight, and two are with the output.
  constexpr int kHeld = 7;
  for (int round = 1; round <= 3; ++round) {
    await([&] { return source->status().counts.dropped >= 100 * round; });
    const std::int64_t made = lane.status().frames_in();
    for (int i = 0; i < kHeld; ++i) delivered.pop();
    EXPECT_GE(delivered.pop().value_or(0), made);
  }
  delivered.close();
}

Frame numbered(std::int64_t index) { return {{}, {}, {index}}; }

TEST(DecoupledOutputs, DropTheirOldestFramesInsteadOfWaiting) {
  Channel<std::int64_t> written(1);
  DecoupledOutput output(
      "output",
      [&] {
        return std::make_unique<CallingOutput>(
            [&](const Frame& frame) { written.push(frame.time.index); });
      },
      DecoupledOutput::OnFailure::end);
  for (int i = 0; i < 100; ++i) output.write(numbered(i), nullptr);
  std::int64_t count = 1;
  while (written.pop() != 99) ++count;
  output.finish();
  EXPECT_LE(count, 6);
  EXPECT_EQ(output.status().frames, count);
  EXPECT_EQ(output.status().dropped, 100 - count);
}

TEST(DecoupledOutputs, ReopenAfterAFailureOrPassItOn) {
  std::atomic<bool> broken = true;
  const auto open = [&] {
    return std::make_unique<CallingOutput>([&](const Frame& /*frame*/) {
      if (broken) throw Error("the disk is gone");
    });
  };
  DecoupledOutput ending("ending", open, DecoupledOutput::OnFailure::end);
  ending.write(numbered(0), nullptr);
  EXPECT_THAT([&] { ending.finish(); }, testing::ThrowsMessage<Error>("the disk is gone"));

  DecoupledOutput lasting("lasting", open, DecoupledOutput::OnFailure::reopen);
  lasting.write(numbered(0), nullptr);
  await([&] { return lasting.status().error == "the disk is gone"; });
  broken = false;
  await([&] {
    lasting.write(numbered(1), nullptr);
    return lasting.status().error.empty() && lasting.status().frames > 0;
  });
  EXPECT_EQ(lasting.status().failures, 1);
}

}  // namespace
}  // namespace edgepipe::test
