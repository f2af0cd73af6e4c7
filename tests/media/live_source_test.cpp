#include "sources/live_source.hpp"

#include <future>
#include <thread>

#include <gtest/gtest.h>

#include "tests/support/process.hpp"

namespace edgepipe::test {
namespace {

using namespace std::chrono_literals;

class Timeline : public testing::Test {
 protected:
  Duration start_of(Duration stamp, Duration arrival) {
    return clock.next({0, stamp, 40ms, Clock::time_point(1h + arrival)}).start;
  }

  LiveClock clock;
};

TEST_F(Timeline, KeepsTheCamerasSpacingThroughJitter) {
  cv::RNG random(1);
  for (int i = 0; i < 1000; ++i) {
    const Duration jitter = i == 0 ? 0ms : std::chrono::milliseconds(random.uniform(0, 150));
    ASSERT_EQ(start_of(9s + i * 40ms, i * 40ms + jitter), i * 40ms);
  }
}

TEST_F(Timeline, TakesJumpsOutAndKeepsAnOutageIn) {
  EXPECT_EQ(start_of(0ms, 0ms), 0ms);
  EXPECT_EQ(start_of(2h, 40ms), 40ms);
  EXPECT_EQ(start_of(2h + 40ms, 80ms), 80ms);
  EXPECT_EQ(start_of(5ms, 120ms), 120ms);
  clock.restart();
  EXPECT_EQ(start_of(0ms, 700ms), 700ms);
}

TEST_F(Timeline, HasTheTrueLengthWhenTheCamerasClockIsWrong) {
  for (const Duration stamped : {Duration(20ms), Duration(39'900us), Duration(80ms)}) {
    clock = {};
    Duration last = -1ms;
    for (int i = 0; i < 10'000; ++i) {
      const Duration start = start_of(i * stamped, i * 40ms);
      ASSERT_GT(start, last);
      ASSERT_LT(std::chrono::abs(start - i * 40ms), 600ms) << i;
      last = start;
    }
  }
}

SourceSpec source_spec(const std::string& keys) {
  return graph_of("sources: {cam: {" + keys + "}}", {}).sources[0];
}

TEST(LiveSources, SurviveThousandsOfStartsAndStopsAtRandomMoments) {
  const std::array specs{
      source_spec("uri: 'test://', width: 32, height: 32, fps: 1000"),
      source_spec("uri: 'gst://videotestsrc is-live=true ! video/x-raw,width=32,height=32,"
                  "framerate=1000/1 ! jpegenc', loop: true")};
  cv::RNG random(6);
  int cycles_with_frames = 0;
  for (int cycle = 0; cycle < 2000; ++cycle) {
    LiveSource source(specs.at(cycle % 2), {*cpu_backend().device});
    auto reader = std::async(std::launch::async, [&] {
      int frames = 0;
      while (source.read()) ++frames;
      source.close();
      return frames;
    });
    std::this_thread::sleep_for(std::chrono::microseconds(random.uniform(0, 8000)));
    if (cycle % 100 == 0) {
      while (source.status().state != SourceState::up) std::this_thread::sleep_for(1ms);
    }
    source.interrupt();
    cycles_with_frames += reader.get() > 0 ? 1 : 0;
    ASSERT_EQ(source.status().error, "") << cycle;
  }
  EXPECT_GE(cycles_with_frames, 20);
}

TEST(LiveSources, CarryTimesAndNumbersOnAcrossAChange) {
  LiveSource source(source_spec("uri: 'test://', width: 32, height: 32"), {*cpu_backend().device});
  const Frame before = source.read().value_or(Frame{});
  source.change(source_spec("uri: 'test://', width: 64, height: 32"));
  const Frame after = source.read().value_or(Frame{});
  EXPECT_EQ(before.format.width, 32);
  EXPECT_EQ(after.format.width, 64);
  EXPECT_EQ(after.time.index, before.time.index + 1);
  EXPECT_EQ(after.time.start - before.time.start, after.time.received - before.time.received);
  EXPECT_EQ(source.status().reconnects, 0);
}

}  // namespace
}  // namespace edgepipe::test
