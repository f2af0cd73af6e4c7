#include <mutex>

#include "outputs/files/muxer.hpp"
#include "outputs/sound/sound.hpp"

namespace edgepipe {
namespace {

/// One MP4, Matroska or MPEG-TS file, from a run's start to its end, with the source's sound.
class VideoFile final : public PacketSink {
 public:
  VideoFile(OutputTarget target, const OutputSetting& setting)
      : target_(std::move(target)),
        file_(*setting.file),
        survives_kill_(setting.irreplaceable),
        sound_source_(setting.sound),
        tags_(setting.tags) {}

  void follow(const Frame& frame) override {
    video_end_ = frame.time.start + frame.time.duration;
    if (!sound_source_ || sound_) return;
    sound_.emplace(*sound_source_, target_, frame.time.origin, stop_.get_token());
    const std::scoped_lock lock(mutex_);
    sound_description_ = sound_->description();
  }

  Demand demand(const FrameTime& /*time*/) override {
    check();
    return Demand::frame;
  }

  void take(Packet packet) override {
    if (failure()) return;
    try {
      Muxer& muxer = muxer_ ? *muxer_ : begin(packet);
      if (sound_) sound_->write_until(muxer, packet.decoded);
      muxer.write(packet);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
  }

  void check() override {
    if (const std::exception_ptr failed = failure()) std::rethrow_exception(failed);
  }

  void finish() override {
    check();
    if (!muxer_) return;
    if (sound_) sound_->finish(*muxer_, video_end_);
    muxer_->finish();
  }

  void abort() override { stop_.request_stop(); }

  void add_to(OutputStatus& status) const override {
    const std::scoped_lock lock(mutex_);
    status.sound = sound_description_;
  }

 private:
  Muxer& begin(const Packet& keyframe) {
    Muxer::Setting setting{
        .survives_kill = survives_kill_, .stop = stop_.get_token(), .tags = tags_};
    if (sound_) sound_->add_to(setting);
    return muxer_.emplace(file_, target_, &keyframe, std::move(setting));
  }

  std::exception_ptr failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
  }

  OutputTarget target_;
  PendingFile& file_;
  bool survives_kill_;
  std::optional<SoundSource> sound_source_;
  FileTags tags_;
  std::stop_source stop_;
  Duration video_end_{};

  // The encoder's thread has these from its first packet to its last.
  std::optional<Sound> sound_;
  std::optional<Muxer> muxer_;

  mutable std::mutex mutex_;
  std::string sound_description_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<PacketSink> open_video_file(const OutputTarget& target,
                                            const OutputSetting& setting) {
  return std::make_unique<VideoFile>(target, setting);
}

}  // namespace edgepipe
