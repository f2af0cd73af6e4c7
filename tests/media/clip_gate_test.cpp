#include "outputs/recording/clip_gate.hpp"

#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "tests/support/events.hpp"

namespace edgepipe::test {
namespace {

using namespace std::chrono_literals;
using FrameNumbers = std::vector<int>;

/// Sends ten packets a second, of 100 bytes, through a gate. With `reordered`, every other frame is
/// decoded before the one that is shown before it.
std::vector<FrameNumbers> clips_of(ClipGate& gate, const std::vector<bool>& seen,
                                   int keyframe_every, const std::pair<Duration, Duration>& rules,
                                   bool reordered = false) {
  gst::start();
  const int frames = static_cast<int>(seen.size());
  const std::unique_ptr<HostStage> detector = event_detector(rules.first, rules.second);
  int followed = 0;
  FrameNumbers order(frames);
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; reordered && i + 1 < frames; ++i) {
    if (i % keyframe_every % 2 == 1 && (i + 1) % keyframe_every != 0)
      std::swap(order[i], order[i + 1]);
  }
  const std::shared_ptr<GstBuffer> bytes(gst_buffer_new_allocate(nullptr, 100, nullptr),
                                         gst::Release{});
  std::vector<FrameNumbers> clips(1);
  for (const int i : order) {
    for (; followed <= i; ++followed) {
      const Result activity = detector->process(objects_at(followed, seen[followed])).back();
      gate.follow(activity.time.start, std::get<Activity>(activity.value));
    }
    const ClipGate::Verdict verdict =
        gate.admit({bytes, nullptr, i * 100ms, {}, 100ms, i % keyframe_every == 0});
    if (verdict.ends_clip) clips.emplace_back();
    for (const Packet& packet : verdict.packets)
      clips.back().push_back(static_cast<int>(packet.start / 100ms));
  }
  std::erase(clips, FrameNumbers{});
  for (FrameNumbers& clip : clips) std::ranges::sort(clip);
  return clips;
}

std::vector<bool> seen_between(int first, int last, int frames) {
  std::vector<bool> seen(frames);
  std::fill(seen.begin() + first, seen.begin() + last + 1, true);
  return seen;
}

TEST(ClipGates, StartAtTheKeyframeBeforeThePreRoll) {
  for (const auto& [event, keyframe] : {std::pair{90, 0}, {129, 0}, {130, 100}, {190, 100}}) {
    ClipGate gate(3s, 2s);
    const auto clips = clips_of(gate, seen_between(event, event + 20, 300), 100, {400ms, 1s});
    ASSERT_EQ(clips.size(), 1);
    EXPECT_EQ(clips[0].front(), keyframe);
    EXPECT_EQ(clips[0].back(), event + 40);
  }
}

TEST(ClipGates, KeepNoMoreThanTheirLimit) {
  ClipGate gate(20s, 1s, 3500);
  const auto clips = clips_of(gate, seen_between(250, 260, 300), 10, {0s, 1s});
  EXPECT_TRUE(gate.has_overflowed());
  ASSERT_EQ(clips.size(), 1);
  EXPECT_EQ(clips[0].front(), 220);
}

TEST(ClipGates, OweNoPostRollAcrossAGap) {
  ClipGate gate(1s, 60s);
  ASSERT_EQ(clips_of(gate, seen_between(5, 10, 30), 10, {0s, 1s}).size(), 1);
  gate.forget();
  gate.follow(9s, {Activity::Span{500ms, 1s}, false, 9s});
  const std::shared_ptr<GstBuffer> bytes(gst_buffer_new(), gst::Release{});
  EXPECT_TRUE(gate.admit({bytes, nullptr, 9s, 9s, 100ms, true}).packets.empty());
}

TEST(ClipGates, HoldEveryEventWholeWithItsRollsAndLittleElse) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const int pre = below(30);
    const int post = below(30);
    const int keyframe_every = 1 + below(25);
    std::vector<bool> seen(500);
    std::vector<std::pair<int, int>> events;
    for (int first = below(40); first < 450; first = events.back().second + 7 + below(80)) {
      events.emplace_back(first, first + 4 + below(20));
      std::fill(seen.begin() + first, seen.begin() + events.back().second + 1, true);
    }
    ClipGate gate(pre * 100ms, post * 100ms);
    const auto clips = clips_of(gate, seen, keyframe_every, {400ms, 500ms}, seed % 2 == 1);
    for (const auto& event : events) {
      EXPECT_TRUE(std::ranges::any_of(clips, [&](const FrameNumbers& clip) {
        return clip.front() <= std::max(0, event.first - pre) &&
               clip.back() >= std::min(499, event.second + post);
      }));
    }
    for (const FrameNumbers& clip : clips) {
      EXPECT_EQ(clip.front() % keyframe_every, 0);
      EXPECT_EQ(clip.size(), clip.back() - clip.front() + 1);
      EXPECT_THAT(clip, testing::Each(testing::Truly([&](int frame) {
                    return std::ranges::any_of(events, [&](const auto& event) {
                      return frame > event.first - pre - keyframe_every &&
                             frame <= event.second + std::max(post, 5) + 2;
                    });
                  })));
    }
  }
}

}  // namespace
}  // namespace edgepipe::test
