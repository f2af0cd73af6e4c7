#include "footage/recorded_file.hpp"

#include "media/av/aac.hpp"
#include "outputs/files/muxer.hpp"
#include "outputs/recording/disk.hpp"

namespace edgepipe {

RecordedFile::RecordedFile(const DatedFile& file)
    : path_(file.path), video_(file.path), start_(file.start) {
  const AVFormatContext& format = video_.demuxer().file().format();
  // A name has only the second, but it decides, since the file may have been renamed.
  if (const std::optional exact = Muxer::start_of(format);
      exact && std::chrono::floor<std::chrono::seconds>(*exact) == file.start)
    start_ = *exact;
  const std::optional facts = facts_of(path_);
  const bool knows_length =
      format.duration > 0 && format.duration_estimation_method != AVFMT_DURATION_FROM_BITRATE;
  end_ = knows_length || !facts
             ? start_ + std::chrono::microseconds(std::max<std::int64_t>(format.duration, 0))
             : facts->written;
  const std::vector<AVStream*> tracks = video_.demuxer().tracks(AVMEDIA_TYPE_AUDIO);
  has_camera_sound_ = !tracks.empty() && av::is_camera_sound(*tracks.front()->codecpar);
  has_other_sound_ = tracks.size() > (has_camera_sound_ ? 1U : 0U);
}

void RecordedFile::select(Date from, Date to) {
  video_.select(std::max<Duration>(from - start_, {}), to - start_);
}

std::optional<Packet> RecordedFile::next() {
  std::optional packet = video_.next();
  if (!packet || !has_camera_sound_) return packet;
  if (!sound_) {
    sound_.emplace(path_, 0, video_.origin() + packet->decoded, std::stop_token());
    sound_->strip_adts();
    next_sound_ = sound_->read();
  }
  for (; next_sound_; next_sound_ = sound_->read()) {
    const Duration start = Duration(next_sound_->pts) - video_.origin();
    if (start > packet->decoded + packet->duration) break;
    packet->sound.push_back(
        {gst::buffer_of(av::bytes_at(next_sound_->data, next_sound_->size)), start});
  }
  return packet;
}

}  // namespace edgepipe
