#include <atomic>
#include <mutex>

#include "base/text.hpp"
#include "outputs/files/video_writer.hpp"
#include "outputs/recording/recorder.hpp"

namespace edgepipe {
namespace {

/// One MP4, Matroska or MPEG-TS file, from a run's start to its end, with the source's sound.
class VideoFile final : public PacketSink {
 public:
  VideoFile(Container container, const OutputContext& context)
      : target_{container, context.label},
        file_(*context.file),
        setting_{.muxing = {.survives_kill = context.irreplaceable,
                            .stop = stop_.get_token(),
                            .tags = context.tags,
                            .has_camera_sound = context.camera_sound != nullptr},
                 .file_sound = context.sound,
                 .starts_anew = context.is_copy} {}

  Demand demand(const Frame& frame) override {
    origin_ = frame.time.origin;
    return Demand::frame;
  }

  void write(const Packet& packet) override {
    if (stop_.stop_requested()) return;
    if (!writer_) begin(packet);
    if (packet.codec() != codec_) {
      throw Error(cannot_write(target_.label,
                               "the camera's codec has changed, which one file cannot follow; add "
                               "'segment', or remove 'codec: copy'"));
    }
    writer_->write(packet);
    const std::scoped_lock lock(mutex_);
    ++status_.frames;
  }

  void finish() override {
    if (writer_ && !stop_.stop_requested()) writer_->finish();
  }

  void abort() override { stop_.request_stop(); }

  OutputStatus status() const override {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  void begin(const Packet& keyframe) {
    setting_.origin = origin_;
    writer_ = std::make_unique<VideoWriter>(file_, target_, keyframe, setting_);
    codec_ = keyframe.codec();
    const std::scoped_lock lock(mutex_);
    status_.sound = writer_->sound();
  }

  VideoTarget target_;
  PendingFile& file_;
  std::stop_source stop_;
  VideoWriter::Setting setting_;
  std::atomic<Duration> origin_{};
  VideoCodec codec_ = VideoCodec::h264;
  std::unique_ptr<VideoWriter> writer_;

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
