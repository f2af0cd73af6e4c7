#include <atomic>
#include <mutex>

#include "base/text.hpp"
#include "outputs/files/muxer.hpp"
#include "outputs/recording/recorder.hpp"
#include "outputs/sound/sound.hpp"

namespace edgepipe {
namespace {

/// One MP4, Matroska or MPEG-TS file, from a run's start to its end, with the source's sound.
class VideoFile final : public PacketSink {
 public:
  VideoFile(Container container, const OutputContext& context)
      : target_{container, context.label},
        file_(*context.file),
        survives_kill_(context.irreplaceable),
        sound_source_(context.sound),
        tags_(context.tags) {}

  Demand demand(const Frame& frame) override {
    origin_ = frame.time.origin;
    video_end_ = frame.time.start + frame.time.duration;
    return Demand::frame;
  }

  void write(const Packet& packet) override {
    if (stop_.stop_requested()) return;
    Muxer& muxer = muxer_ ? *muxer_ : begin(packet);
    if (sound_) sound_->write_until(muxer, packet.decoded);
    muxer.write(packet);
    const std::scoped_lock lock(mutex_);
    ++status_.frames;
  }

  void finish() override {
    if (!muxer_ || stop_.stop_requested()) return;
    if (sound_) sound_->finish(*muxer_, video_end_);
    muxer_->finish();
  }

  void abort() override { stop_.request_stop(); }

  OutputStatus status() const override {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  Muxer& begin(const Packet& keyframe) {
    Muxer::Setting setting{
        .survives_kill = survives_kill_, .stop = stop_.get_token(), .tags = tags_};
    if (sound_source_) {
      Sound& sound = sound_.emplace(*sound_source_, target_, origin_, stop_.get_token());
      sound.add_to(setting);
      const std::scoped_lock lock(mutex_);
      status_.sound = sound.description();
    }
    return muxer_.emplace(file_, target_, &keyframe, std::move(setting));
  }

  VideoTarget target_;
  PendingFile& file_;
  bool survives_kill_;
  std::optional<SoundSource> sound_source_;
  FileTags tags_;
  std::stop_source stop_;
  std::atomic<Duration> origin_{};
  std::atomic<Duration> video_end_{};
  std::optional<Sound> sound_;
  std::optional<Muxer> muxer_;

  mutable std::mutex mutex_;
  OutputStatus status_;
};

OutputSetup configure_video_file(const OutputRequest& request) {
  const auto container = named<Container>(request.form.substr(1));
  const EncoderKeys encoder = read_encoder_keys(request.arguments, request.entry);
  if (std::optional setup = configure_recording(request, container, encoder)) return *setup;
  const auto open = [container](const OutputContext& context) {
    return std::make_unique<VideoFile>(container, context);
  };
  return {.takes = TakesPackets{open, encoder}, .file = FileUse::whole, .is_video = true};
}

const OutputRegistration kVideoFileOutput({{".mp4", ".mkv", ".ts"},
                                           joined(encoder_parameters(), recording_parameters()),
                                           configure_video_file});

}  // namespace
}  // namespace edgepipe
