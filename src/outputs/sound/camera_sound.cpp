#include "outputs/sound/camera_sound.hpp"

#include <algorithm>
#include <utility>

extern "C" {
#include <libavutil/opt.h>
}

#include "base/error.hpp"

namespace edgepipe {
namespace {

using av::kAacFrame;
using av::kAacRate;

/// For video that is on its way through stages, and sound that comes ahead: 43 s.
constexpr std::size_t kKeptPackets = 2048;

constexpr std::chrono::milliseconds kLatestSound{1500};  // Behind its video.

/// If a connection's first frames came late, the video's clock is set right faster than the sound
/// can be stretched. So the sound waits for its frame, which says where it belongs, and is cut.
constexpr std::chrono::seconds kSettling{10};
constexpr std::chrono::seconds kLongestWait{1};
constexpr std::chrono::milliseconds kLargestEarlyError{15};

constexpr int kLongestFilledGap = 5 * kAacRate;
constexpr int kLargestStretchedError = kAacRate / 10;
constexpr double kLargestStretch = 0.01;

std::int64_t sample_at(Duration time) { return av_rescale(time.count(), kAacRate, std::nano::den); }

}  // namespace

void CameraSound::restart() {
  const std::scoped_lock lock(mutex_);
  clock_ = {};
  heard_at_.reset();
  early_.clear();
  resampler_.reset();
}

void CameraSound::follow(const FrameTime& frame) {
  const std::scoped_lock lock(mutex_);
  clock_.follow(frame);
  video_time_ = frame.start;
  video_stamp_ = frame.stamp;
  if (!heard_at_) {
    heard_at_ = frame.start;
    settled_at_ = frame.start + kSettling;
    keep_silent_until(sample_at(frame.start));
  }
  const Duration silence = frame.start - heard_at_.value_or(frame.start);
  if (silence > kLatestSound) {
    resampler_.reset();
    keep_silent_until(sample_at(frame.start));
  }
  const Duration offset = frame.start - frame.stamp;
  if (frame.start < settled_at_ && abs(offset - followed_offset_) > kLargestEarlyError) {
    followed_offset_ = offset;
    resampler_.reset();
  }
  try {
    append_what_is_due(frame.received);
  } catch (const Error&) {
    early_.clear();  // The video goes on. Later sound fails in `write`, whose caller reports it.
  }
}

void CameraSound::write(const SoundSamples& sound) {
  const std::scoped_lock lock(mutex_);
  if (!heard_at_) return;
  heard_at_ = video_time_;
  early_.push_back({sound, {sound.samples.begin(), sound.samples.end()}});
  early_.back().sound.samples = early_.back().samples;
  append_what_is_due(sound.received);
}

void CameraSound::append_what_is_due(Clock::time_point now) {
  const auto is_due = [&](const SoundSamples& sound) {
    return video_time_ >= settled_at_ || sound.stamp <= video_stamp_ ||
           now - sound.received > kLongestWait;
  };
  while (!early_.empty() && is_due(early_.front().sound)) {
    const OwnedSound first = std::move(early_.front());
    early_.pop_front();
    append(first.sound);
  }
}

void CameraSound::append(const SoundSamples& sound) {
  const std::optional time = clock_.place(sound);
  if (!time) return;
  const bool goes_on = resampler_ && sound.rate == rate_;
  const std::int64_t error = sample_at(*time) - first_waiting_ - std::ssize(waiting_) -
                             (goes_on ? swr_get_delay(resampler_.get(), kAacRate) : 0);
  std::span<const float> samples = sound.samples;
  if (!goes_on || std::abs(error) > kLargestStretchedError) {
    resampler_.reset();
    // The track has been there already.
    const std::int64_t past = std::max<std::int64_t>(-error, 0) * sound.rate / kAacRate;
    if (past >= std::ssize(samples)) return;
    samples = samples.subspan(past);
    keep_silent_until(sample_at(*time));
    open_resampler(sound.rate);
  } else {
    // Some cameras stamp their sound as it comes, so single errors mean little.
    const double seconds = static_cast<double>(sound.samples.size()) / sound.rate;
    mean_error_ += (static_cast<double>(error) - mean_error_) * std::min(2 * seconds, 1.0);
    const double stretch =
        std::clamp(mean_error_ / 2 / kAacRate, -kLargestStretch, kLargestStretch);
    swr_set_compensation(resampler_.get(), static_cast<int>(stretch * kAacRate), kAacRate);
  }
  const int count = static_cast<int>(samples.size());
  const int room = av::check(swr_get_out_samples(resampler_.get(), count));
  const std::size_t before = waiting_.size();
  waiting_.resize(before + room);
  auto* target = reinterpret_cast<std::uint8_t*>(waiting_.data() + before);
  const auto* source = reinterpret_cast<const std::uint8_t*>(samples.data());
  waiting_.resize(before + av::check(swr_convert(resampler_.get(), &target, room, &source, count)));
  encode_whole_frames();
}

void CameraSound::open_resampler(int rate) {
  const auto form_at = [](int sample_rate) {
    av::Ptr<AVFrame> form(av::allocated(av_frame_alloc()));
    av::set_usual_layout(*form, 1);
    form->format = AV_SAMPLE_FMT_FLT;
    form->sample_rate = sample_rate;
    return form;
  };
  av::Ptr<SwrContext> resampler(av::allocated(swr_alloc()));
  av::check(swr_config_frame(resampler.get(), form_at(kAacRate).get(), form_at(rate).get()));
  av::check(av_opt_set_int(resampler.get(), "flags", SWR_FLAG_RESAMPLE, 0));
  av::check(swr_init(resampler.get()));
  resampler_ = std::move(resampler);
  rate_ = rate;
  mean_error_ = 0;
}

void CameraSound::keep_silent_until(std::int64_t sample) {
  if (!encoder_ || sample - first_waiting_ > kLongestFilledGap) {
    encoder_.emplace();
    first_waiting_ = sample;
    waiting_.clear();
  }
  waiting_.resize(std::max(sample - first_waiting_, std::ssize(waiting_)));
  encode_whole_frames();
}

void CameraSound::encode_whole_frames() {
  while (encoder_ && waiting_.size() >= kAacFrame) {
    if (const auto packet =
            encoder_->encode(std::span(waiting_).first<kAacFrame>(), first_waiting_))
      packets_.push_back(*packet);
    waiting_.erase(waiting_.begin(), waiting_.begin() + kAacFrame);
    first_waiting_ += kAacFrame;
    if (packets_.size() > kKeptPackets) packets_.pop_front();
  }
}

std::vector<SoundPacket> CameraSound::read(std::optional<Duration>& latest, Duration until) const {
  const std::scoped_lock lock(mutex_);
  const auto after = [this](Duration time) {
    return std::ranges::upper_bound(packets_, time, {}, &SoundPacket::start);
  };
  // After a pause in the video, what was heard before it would lead the next file by as long.
  if (!latest || until - *latest > 4 * kLatestSound) latest = until - av::kAacFrameTime;
  const std::vector<SoundPacket> packets(after(*latest), after(std::max(*latest, until)));
  if (!packets.empty()) latest = packets.back().start;
  return packets;
}

}  // namespace edgepipe
