#include "outputs/files/video_writer.hpp"

namespace edgepipe {

VideoWriter::VideoWriter(PendingFile& file, const VideoTarget& target, const Packet& first,
                         Setting setting) {
  if (setting.starts_anew) zero_ = first.start;
  if (std::optional<SoundSource>& source = setting.file_sound) {
    if (source->length) *source->length -= std::min(zero_, Duration{});
    sound_.emplace(*source, target, setting.origin + zero_, setting.muxing.stop);
    sound_->add_to(setting.muxing);
  }
  // Fragments that are written at once can have no time below zero. A camera's sound that has come
  // too late for the file before leads this one.
  if (setting.muxing.survives_kill && setting.muxing.sound.empty()) {
    const Duration lead = setting.starts_anew ? first.sound_lead : Duration{};
    setting.muxing.shift = std::max(zero_ - first.decoded + lead, Duration{});
  }
  muxer_ = std::make_unique<Muxer>(file, target, &first, std::move(setting.muxing));
}

void VideoWriter::write(const Packet& packet) {
  const Packet moved = packet.moved(-zero_);
  if (sound_) sound_->write_until(*muxer_, moved.decoded);
  muxer_->write(moved);
  end_ = std::max(end_, moved.start + moved.duration);
}

void VideoWriter::finish() {
  if (sound_) sound_->finish(*muxer_, end_);
  muxer_->finish();
}

}  // namespace edgepipe
