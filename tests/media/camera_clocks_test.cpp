#include <numbers>
#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "outputs/sound/camera_sound.hpp"
#include "sources/live_clock.hpp"
#include "sources/packet_clock.hpp"

namespace edgepipe::test {
namespace {

using namespace std::chrono_literals;

/// Takes a frame and as much sound ten times a second, each by a clock of its own.
class DriftingCamera {
 public:
  static constexpr int kRate = 8000;
  static constexpr int kSamples = kRate / 10;

  DriftingCamera(double video_ppm, double sound_ppm)
      : video_speed_(1 + video_ppm / 1e6), sound_speed_(1 + sound_ppm / 1e6) {}

  /// Calls with the true time at which each was taken, in the order in which they arrive.
  void run(Duration length, const auto& on_frame, const auto& on_sound) {
    Duration video_stamp{};
    Duration sound_stamp{};
    Clock::time_point video_due = arrival(0);
    Clock::time_point sound_due = arrival(0.1);
    while (video_stamp < length) {
      if (video_due <= sound_due) {
        const FrameTime sent{.start = video_stamp, .received = video_due, .stamp = video_stamp};
        on_frame(to_seconds(video_stamp) / video_speed_, clock_.next(sent));
        video_stamp += 100ms;
        video_due = std::max(video_due, arrival(to_seconds(video_stamp) / video_speed_));
      } else {
        on_sound(to_seconds(sound_stamp) / sound_speed_,
                 SoundSamples{{}, kRate, sound_stamp, sound_due, /*may_drift=*/true});
        sound_stamp += 100ms;
        sound_due = std::max(sound_due, arrival(to_seconds(sound_stamp + 100ms) / sound_speed_));
      }
    }
  }

 private:
  Clock::time_point arrival(double sent) {
    return Clock::time_point(1h + from_seconds(sent + 0.03 + jitter_(chance_)));
  }

  double video_speed_;
  double sound_speed_;
  LiveClock clock_;
  std::mt19937 chance_{24};  // NOLINT(bugprone-random-generator-seed): the same run each time.
  std::exponential_distribution<double> jitter_{1 / 0.02};
};

// Left alone, 100 parts in a million would be 8.6 s by the end.
TEST(CameraClocks, SoundIsInStepAllDay) {
  for (const auto& [video_ppm, sound_ppm] : {std::pair(100., 100.), {0., 100.}, {80., -120.}}) {
    SoundClock clock;
    double lead = 0;  // Of the video's timeline over the true time.
    double worst = 0;
    DriftingCamera(video_ppm, sound_ppm)
        .run(
            24h,
            [&](double taken, const FrameTime& frame) {
              clock.follow(frame);
              lead = to_seconds(frame.start) - taken;
            },
            [&](double taken, const SoundSamples& sound) {
              if (const auto placed = clock.place(sound))
                worst = std::max(worst, std::abs(to_seconds(*placed) - taken - lead));
            });
    RecordProperty(fmt::format("worst_ms_{}_{}", video_ppm, sound_ppm),
                   std::to_string(1e3 * worst));
    EXPECT_LT(worst, 0.05) << video_ppm << " and " << sound_ppm;
  }
}

/// When each beep begins for a player that counts samples from the track's start.
std::vector<double> beeps_in(const std::vector<SoundPacket>& track) {
  const av::Ptr<AVCodecContext> decoder(avcodec_alloc_context3(nullptr));
  av::check(avcodec_parameters_to_context(decoder.get(), &av::aac_parameters()));
  av::check(avcodec_open2(decoder.get(), avcodec_find_decoder(AV_CODEC_ID_AAC), nullptr));
  const av::Ptr<AVFrame> frame(av_frame_alloc());
  std::vector<double> beeps;
  std::int64_t samples = 0;
  for (const SoundPacket& sound : track) {
    const av::Ptr<AVPacket> packet(av_packet_alloc());
    av::check(
        av_new_packet(packet.get(), static_cast<int>(gst_buffer_get_size(sound.bytes.get()))));
    gst_buffer_extract(sound.bytes.get(), 0, packet->data, packet->size);
    av::check(avcodec_send_packet(decoder.get(), packet.get()));
    av::check(avcodec_receive_frame(decoder.get(), frame.get()));
    for (const float value :
         std::span(reinterpret_cast<float*>(frame->data[0]), frame->nb_samples)) {
      if (value > 0.25) {
        const double time =
            to_seconds(track[0].start) + static_cast<double>(samples) / av::kAacRate;
        if (beeps.empty() || time > beeps.back() + 1) beeps.push_back(time);
      }
      ++samples;
    }
  }
  return beeps;
}

/// As much as `DriftingCamera` takes at a time.
std::vector<float> beep_samples() {
  std::vector<float> beep(DriftingCamera::kSamples);
  for (std::size_t i = 0; i < beep.size(); ++i)
    beep[i] = 0.5F * std::sin(static_cast<float>(i) * std::numbers::pi_v<float> / 4);
  return beep;
}

// A day would take too long to encode, so the drift is that of a very poor clock: 160 ms in all.
TEST(CameraClocks, TheTrackIsStretchedToStayInStep) {
  gst::start();
  CameraSound camera_sound;
  std::optional<Duration> latest;
  std::vector<SoundPacket> track;
  std::vector<double> expected;
  const std::vector<float> beep = beep_samples();
  const std::vector<float> quiet(DriftingCamera::kSamples);
  double lead = 0;
  DriftingCamera(-200, 600).run(
      200s,
      [&](double taken, const FrameTime& frame) {
        camera_sound.follow(frame);
        lead = to_seconds(frame.start) - taken;
        std::ranges::move(camera_sound.read(latest, frame.start), std::back_inserter(track));
      },
      [&](double taken, SoundSamples sound) {
        const bool beeps = sound.stamp % 10s == 5s;
        if (beeps) expected.push_back(taken + lead);
        sound.samples = beeps ? beep : quiet;
        camera_sound.write(sound);
      });
  ASSERT_EQ(expected.size(), 20U);
  EXPECT_THAT(beeps_in(track), testing::Pointwise(testing::DoubleNear(0.05), expected));
}

// The camera sends half a second at once, and the lane is busy for a while after the first frame.
TEST(CameraClocks, EarlySoundIsInStepWithFramesThatAreFollowedLate) {
  gst::start();
  const auto arrival = [](Duration stamp) {
    return Clock::time_point(1h + std::max<Duration>(stamp - 500ms, 0s));
  };
  const std::vector<float> beep = beep_samples();
  const std::vector<float> quiet(DriftingCamera::kSamples);
  for (const Duration delay : {0ms, 300ms, 800ms}) {
    CameraSound camera_sound;
    LiveClock clock;
    std::optional<Duration> latest;
    std::vector<SoundPacket> track;
    std::vector<double> expected;
    Duration next_frame{};
    for (Duration stamp{}; stamp < 5s; stamp += 100ms) {
      for (; next_frame <= std::max(stamp - delay, Duration{}); next_frame += 100ms) {
        const FrameTime frame =
            clock.next({.start = next_frame, .received = arrival(next_frame), .stamp = next_frame});
        camera_sound.follow(frame);
        if (frame.stamp % 2s == 1s) expected.push_back(to_seconds(frame.start));
        std::ranges::move(camera_sound.read(latest, frame.start), std::back_inserter(track));
      }
      camera_sound.write({stamp % 2s == 1s ? beep : quiet, DriftingCamera::kRate, stamp,
                          arrival(stamp), /*may_drift=*/true});
    }
    ASSERT_EQ(expected.size(), 2U);
    EXPECT_THAT(beeps_in(track), testing::Pointwise(testing::DoubleNear(0.05), expected))
        << to_seconds(delay);
  }
}

TEST(CameraClocks, ReorderedPacketsAreDecodedInOrderAndBeforeTheyAreShown) {
  for (const double speed : {1.0, 0.99, 1.01}) {
    PacketClock clock;
    clock.expect_reordering(2);
    std::map<int, Duration> shown;
    Duration decoded = Duration::min();
    for (int sent = 0; sent < 4001; ++sent) {
      const int frame = sent == 0 ? 0 : sent + std::array{-1, 3, 0, -2}[sent % 4];
      Packet packet{{}, {}, /*start=*/7h + frame * 40ms, {}, /*duration=*/40ms, sent == 0};
      clock.place(packet, Clock::time_point(from_seconds(sent * 0.04 / speed)));
      ASSERT_GT(packet.decoded, decoded) << sent;
      decoded = packet.decoded;
      ASSERT_GE(packet.start, packet.decoded) << sent;
      shown[frame] = packet.start;
    }
    EXPECT_TRUE(std::ranges::is_sorted(shown, {}, [](const auto& each) { return each.second; }));
    // That frame was sent three early, and times may stray 0.2 s from arrivals before they follow.
    EXPECT_NEAR(to_seconds(shown[4000] - shown[0]), 3997 * 0.04 / speed, 0.25);
  }
}

TEST(CameraClocks, ARestartedSendersPacketsFollowThoseBeforeAtTheirOwnSpacing) {
  for (const Duration overlap : {10ms, 50ms, 130ms, 700ms, 5000ms}) {
    PacketClock clock;
    clock.expect_reordering(2);
    std::map<int, Duration> shown;
    Duration decoded = Duration::min();
    for (int sent = 0; sent < 82; ++sent) {
      const int own = sent % 41;
      const int frame = sent + (own == 0 ? 0 : std::array{-1, 3, 0, -2}[own % 4]);
      const Duration stamp = 7h + frame * 40ms - (sent < 41 ? 0ms : 40ms + overlap);
      Packet packet{{}, {}, stamp, {}, /*duration=*/40ms, own == 0};
      clock.place(packet, Clock::time_point(sent * 40ms - (sent < 41 ? 0ms : 39ms)));
      ASSERT_GT(packet.decoded, decoded) << sent;
      decoded = packet.decoded;
      shown[frame] = packet.start;
    }
    for (const auto& [frame, time] : shown)
      ASSERT_NEAR(to_seconds(time), frame * 0.04, 1e-6) << to_seconds(overlap);
  }
}

}  // namespace
}  // namespace edgepipe::test
