#include "service/video_messages.hpp"

#include <utility>

namespace edgepipe {

std::string message(MessageKind kind, std::size_t place, std::string_view payload) {
  std::string bytes{static_cast<char>(kind), static_cast<char>(place)};
  for (const int bits : {24, 16, 8, 0}) bytes += static_cast<char>(payload.size() >> bits);
  return bytes.append(payload);
}

std::string VideoMessages::write(const Packet& packet) {
  std::string messages;
  if (packet.is_keyframe && first_ && !packet.has_format_of(*first_)) messages = flush();
  if (!muxer_) {
    if (!shift_) shift_ = -packet.decoded;
    first_ = packet;
    muxer_ =
        std::make_unique<Muxer>(bytes_, VideoTarget{Container::mp4, "the page"}, packet,
                                Muxer::Setting{.shift = *shift_, .has_camera_sound = has_sound_});
    messages += take(MessageKind::header);
  }
  muxer_->write(packet);
  return messages + take(MessageKind::fragments);
}

std::string VideoMessages::flush() {
  if (muxer_) std::exchange(muxer_, nullptr)->finish();
  first_.reset();
  return take(MessageKind::fragments);
}

std::string VideoMessages::take(MessageKind kind) {
  return bytes_.empty() ? "" : message(kind, place_, std::exchange(bytes_, {}));
}

}  // namespace edgepipe
