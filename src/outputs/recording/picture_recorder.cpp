#include "outputs/recording/picture_recorder.hpp"

#include <atomic>

#include "outputs/files/picture_output.hpp"
#include "outputs/recording/archive.hpp"
#include "outputs/recording/recorder.hpp"

namespace edgepipe {
namespace {

class PictureRecorder final : public FrameSink {
 public:
  PictureRecorder(const std::filesystem::path& path, const RecordingLimits& limits,
                  std::optional<int> jpeg_quality, const OutputContext& context)
      : jpeg_quality_(jpeg_quality),
        rules_{limits.max_disk, limits.max_age, !context.comes_to_an_end},
        archive_(Archive::of(path)),
        lock_(archive_->survey()) {
    rules_.on_early_deletion = [this, tell = context.on_early_deletion](const Deletion& deletion) {
      if (tell) tell(deletion, {latest_.index, latest_.start, {}, Clock::now()});
    };
  }
  PictureRecorder(const PictureRecorder&) = delete;
  PictureRecorder& operator=(const PictureRecorder&) = delete;
  ~PictureRecorder() override { archive_->release_room(); }

  void write(const Frame& frame) override {
    latest_ = frame.time;
    // A folder of pictures is too large to list for each one.
    if (is_due(next_survey_, kBetweenSurveys) || !exists(archive_->names().folder()))
      lock_ = archive_->survey();
    const std::string bytes = encode_picture(frame, jpeg_quality_);
    archive_->make_room(rules_, bytes.size());
    const std::filesystem::path name = archive_->names().unused_name(date_of(frame.time.received));
    PendingFile file(name, /*overwrite=*/false);
    file.write(bytes);
    file.publish();
    archive_->add(name);
    ++written_;
  }

  void check() override { archive_->make_room(rules_, 0); }

  OutputStatus status() const override {
    const Archive::Usage usage = archive_->usage();
    return {.codec = jpeg_quality_ ? "JPEG (jpegenc)" : "PNG (pngenc)",
            .frames = written_,
            .alarm = usage.alarm,
            .disk_bytes = usage.bytes,
            .files_deleted = usage.files_deleted};
  }

 private:
  static constexpr std::chrono::minutes kBetweenSurveys{5};

  std::optional<int> jpeg_quality_;
  Archive::Rules rules_;
  std::shared_ptr<Archive> archive_;
  std::shared_ptr<NameLock> lock_;
  Clock::time_point next_survey_ = Clock::now() + kBetweenSurveys;
  FrameTime latest_;
  std::atomic<std::int64_t> written_ = 0;
};

}  // namespace

std::optional<OutputSetup> configure_picture_recording(const OutputRequest& request,
                                                       std::optional<int> jpeg_quality) {
  const RecordingLimits limits = read_limits(request.arguments);
  if (request.purpose != Purpose::serve && !limits.max_disk && !limits.max_age) return std::nullopt;
  const auto open = [path = request.path, limits, jpeg_quality](const OutputContext& context) {
    return std::make_unique<PictureRecorder>(path, limits, jpeg_quality, context);
  };
  return OutputSetup{.takes = TakesFrames{open}, .file = FileUse::continuous, .limits = limits};
}

}  // namespace edgepipe
