#include "base/text.hpp"
#include "media/files/y4m.hpp"
#include "media/gst/packing.hpp"
#include "media/outputs/muxer.hpp"
#include "media/outputs/output_kinds.hpp"
#include "media/outputs/sending_output.hpp"
#include "media/sound/sound.hpp"

namespace edgepipe {
namespace {

/// One file, from a run's start to its end. A pipe's reader may take any time.
class FileOutput final : public SendingOutput {
 public:
  FileOutput(const OutputTarget& target, const OutputSetting& setting)
      : SendingOutput(target.label(), std::nullopt),
        target_(target),
        file_(*setting.file),
        survives_kill_(setting.irreplaceable),
        sound_source_(setting.sound) {}

  void write(const Product& product, const std::shared_ptr<Encoder>& encoder) override {
    const auto* frame = std::get_if<Frame>(&product);
    if (frame != nullptr && sound_source_ && !sound_) {
      sound_.emplace(*sound_source_, target_, frame->time.origin, stop_.get_token());
      note_sound(sound_->description());
    }
    SendingOutput::write(product, encoder);
    if (frame == nullptr && survives_kill_)
      file_.publish();  // A camera's lines are read as they come.
  }

  void finish() override {
    if (sound_) sound_->finish(video_end_);
    SendingOutput::finish();
    if (!muxer_ || !is_plain_mp4()) return;
    std::vector<mp4::Extent> extents{{{}, video_end_ + (sound_ ? sound_->lead() : Duration{})}};
    if (sound_) extents = joined(extents, sound_->extents());
    try {
      mp4::set_extents(ByteFile(file_.descriptor()), extents);
    } catch (const Error& error) {
      file_.fail(error.what());
    }
  }

  void abort() override {
    stop_.request_stop();
    SendingOutput::abort();
  }

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& format) override {
    if (target_.is_compressed()) {
      if (sound_) sender.delay(sound_->lead());
      muxer_.emplace(sender, target_.kind, file_, survives_kill_);
      if (is_plain_mp4()) muxer_->use_fine_times(format.frame_rate);
      if (sound_) sound_->attach(sender, muxer_->element());
      sender.start(file_.descriptor());
      return "";
    }
    std::string codec = target_.kind == OutputKind::y4m ? "Y4M" : "JSON lines";
    if (target_.is_still()) codec = append_picture_encoder(sender, target_, format);
    sender.start(file_.descriptor());
    if (target_.kind == OutputKind::y4m) sender.push(gst::pack_bytes(y4m::header(format)));
    return codec;
  }

  bool prepare_for(const FrameTime& time, gst::Sender& /*sender*/) override {
    video_end_ = time.start + time.duration;
    if (sound_) sound_->keep_ahead_of(video_end_);
    if (muxer_ && survives_kill_) muxer_->secure();
    return true;
  }

  gst::Ptr<GstBufferList> pack(const Product& product) override {
    if (const auto* record = std::get_if<Record>(&product)) {
      return gst::pack_bytes(record->json + '\n');
    }
    if (target_.kind != OutputKind::y4m) return SendingOutput::pack(product);
    return gst::pack_bytes(std::string(y4m::kFrameMarker), std::get<Frame>(product).planes);
  }

 private:
  bool is_plain_mp4() const { return target_.kind == OutputKind::mp4 && !survives_kill_; }

  OutputTarget target_;
  PendingFile& file_;
  bool survives_kill_;
  std::optional<SoundSource> sound_source_;
  std::stop_source stop_;
  std::optional<Sound> sound_;
  std::optional<Muxer> muxer_;
  Duration video_end_{};
};

}  // namespace

std::unique_ptr<Output> open_file_output(const OutputTarget& target, const OutputSetting& setting) {
  return std::make_unique<FileOutput>(target, setting);
}

}  // namespace edgepipe
