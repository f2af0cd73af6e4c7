#include "footage/joiner.hpp"

#include <utility>

#include "media/av/aac.hpp"

namespace edgepipe {

Packet Joiner::join(const Packet& packet) {
  constexpr std::chrono::seconds kLatestRecordedSound{2};
  constexpr Duration kLeeway = av::kAacFrameTime * 3 / 4;
  if (!shift_) shift_ = end_ - packet.start;
  Packet joined = packet.moved(*shift_);
  end_ = std::max(end_, joined.start + joined.duration);
  const std::vector<SoundPacket> sounds = std::exchange(joined.sound, {});
  if (!has_sound_) return joined;
  for (const auto& [bytes, start] : sounds) {
    keep_silent_until(start - kLeeway, joined);
    if (start + kLeeway < next_sound()) continue;
    joined.sound.push_back({bytes, next_sound()});
    ++sound_frames_;
  }
  keep_silent_until(joined.decoded - kLatestRecordedSound, joined);
  return joined;
}

Duration Joiner::next_sound() const {
  return Duration(av_rescale(sound_frames_ * av::kAacFrame, std::nano::den, av::kAacRate));
}

void Joiner::keep_silent_until(Duration time, Packet& packet) {
  for (; next_sound() < time; ++sound_frames_)
    packet.sound.push_back({av::silent_aac(), next_sound()});
}

}  // namespace edgepipe
