#include "sources/source.hpp"

#include <thread>

#include "media/containers/frame_clock.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/watched_device.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using namespace std::chrono_literals;

class Sources : public Workspace {
 protected:
  std::unique_ptr<Source> open(const std::string& uri,
                               const std::vector<std::string>& settings = {}) {
    return open_source(graph_of("stages: []", {{uri}, {}, settings}).sources[0], {device});
  }

  /// Returns the number of frames.
  int read_all(Source& source) const {
    int frames = 0;
    for (; const std::optional<Frame> frame = source.read(); ++frames) {
      for (const SharedPlane& plane : frame->planes) EXPECT_TRUE(device.can_read(plane.view.data));
    }
    return frames;
  }

  void make_clip(const std::string& options_and_file, const std::string& size = "320x180") const {
    succeed("ffmpeg -v error -y -f lavfi -i testsrc2=r=25:d=4:s=" + size + " " + options_and_file);
  }

  WatchedDevice device{*cpu_backend().device};
};

TEST_F(Sources, DecodeStraightIntoTheDevicesMemory) {
  // libav takes another path if the width is not a whole number of macroblocks.
  for (const std::string size : {"320x180", "322x180"}) {
    for (const std::string file : {"clip.mp4", "clip.y4m"}) {
      make_clip("-pix_fmt yuv420p " + file, size);
      const std::size_t allocations_before = device.allocations();
      const auto source = open(path(file));
      EXPECT_EQ(read_all(*source), 100);
      EXPECT_EQ(source->status().counts.cpu_copied_bytes, 0) << size << file;
      EXPECT_LT(device.allocations() - allocations_before, 40)
          << size << file << " reuses no buffer";
    }
  }
}

TEST_F(Sources, NeverChangeAFrameThatIsStillHeld) {
  make_clip("-pix_fmt yuv420p clip.mp4");
  const auto source = open(path("clip.mp4"));
  std::vector<Frame> held;
  while (std::optional<Frame> frame = source->read()) held.push_back(std::move(*frame));
  const std::vector<cv::Mat> expected = decode("clip.mp4", "-vf extractplanes=y", {320, 180});
  ASSERT_EQ(held.size(), expected.size());
  for (std::size_t i = 0; i < held.size(); ++i) {
    EXPECT_EQ(max_difference(from_frame(held[i]).planes[0], expected[i]), 0) << "frame " << i;
  }
}

TEST_F(Sources, LeaveNoStreamingThreadBehind) {
  const auto streaming_threads = [] {
    return std::ranges::count_if(
        std::filesystem::directory_iterator("/proc/self/task"),
        [](const auto& thread) { return read_file(thread.path() / "comm").starts_with("appsrc"); });
  };
  make_clip("-pix_fmt yuv420p clip.mp4");
  auto source = open(path("clip.mp4"));
  EXPECT_GT(streaming_threads(), 0);
  source.reset();
  // The kernel lists a joined thread for a moment longer.
  for (int i = 0; i < 2000 && streaming_threads() > 0; ++i) std::this_thread::sleep_for(5ms);
  EXPECT_EQ(streaming_threads(), 0);
}

TEST_F(Sources, CountWhatGStreamerConverts) {
  make_clip("-pix_fmt yuv444p10le -strict -1 deep.y4m");
  const auto source = open(path("deep.y4m"));
  EXPECT_EQ(read_all(*source), 100);
  EXPECT_EQ(source->status().counts.cpu_copied_bytes, 100 * picture_bytes(source->status().format));
}

TEST_F(Sources, CopyAndCountFramesInForeignMemory) {
  make_clip("-pix_fmt yuv420p -c:v rawvideo raw.mkv");
  const auto source = open(path("raw.mkv"));
  EXPECT_EQ(read_all(*source), 100);
  EXPECT_EQ(source->status().counts.cpu_copied_bytes, 100 * 320 * 180 * 3 / 2);
}

TEST_F(Sources, LiveOnesDropTheOldestFramesAndCountThem) {
  const auto source = open("test://", {"input.fps=200", "input.width=32", "input.height=32"});
  while (source->status().counts.dropped < 10) std::this_thread::sleep_for(5ms);
  source->interrupt();
  std::vector<std::int64_t> indices;
  while (const std::optional<Frame> frame = source->read()) indices.push_back(frame->time.index);
  ASSERT_LE(indices.size(), 3);
  EXPECT_EQ(indices.back() + 1,
            static_cast<std::int64_t>(indices.size()) + source->status().counts.dropped);
}

TEST(FrameClock, KeepsTimesAndRepairsMissingOrRepeatedOnes) {
  FrameClock clock;
  const auto start = [&](std::optional<FrameClock::Time> stamp) {
    return clock.next(stamp, {}, {25, 1}).start;
  };
  EXPECT_EQ(start(10'000ms), 0ms);
  EXPECT_EQ(start(10'033ms), 33ms);
  EXPECT_EQ(start(10'033ms), 73ms);
  EXPECT_EQ(start(std::nullopt), 113ms);
  EXPECT_EQ(start(10'500ms), 500ms);
}

TEST(FrameClock, FallsBackIntoStepAfterAnExtraFrame) {
  FrameClock clock;
  std::vector<FrameClock::Time> starts;
  for (const auto stamp : {0ms, 40ms, 40ms, 80ms, 120ms, 160ms})
    starts.push_back(clock.next(stamp, {}, {25, 1}).start);
  EXPECT_EQ(starts, (std::vector<FrameClock::Time>{0ms, 40ms, 80ms, 100ms, 120ms, 160ms}));
}

TEST(FrameClock, KeepsTheGapsOfARecordingThatFollowsAnother) {
  FrameClock clock;
  std::vector<FrameClock::Time> starts;
  for (const auto stamp : {0ms, 5000ms, 0ms, 300ms})
    starts.push_back(clock.next(stamp, {}, {25, 1}).start);
  EXPECT_EQ(starts, (std::vector<FrameClock::Time>{0ms, 5000ms, 5040ms, 5340ms}));
}

}  // namespace
}  // namespace edgepipe::test
