#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/av/raw_video.hpp"
#include "media/containers/byte_file.hpp"
#include "media/pictures/picture_decoder.hpp"
#include "sources/files/file_bin.hpp"

namespace edgepipe {
namespace {

bool is_picture(const std::filesystem::path& path) {
  constexpr std::uint64_t kLargestFrame = 32 << 20;
  const ByteFile file(path);
  const PictureKind kind = kind_of_picture(file.text(0, 12));
  if (kind == PictureKind::unknown || lower_case(path.extension().string()) == ".apng")
    return false;
  if (has_picture_extension(path)) return true;
  if (kind == PictureKind::jpeg)
    return !is_stream_of_jpegs(file.text(0, std::min(file.size(), kLargestFrame)));
  return kind != PictureKind::tiff && kind != PictureKind::bmp;  // Other files start as these do.
}

/// One picture, or a sequence.
class PictureBin final : public FileBin {
 public:
  PictureBin(const BinContext& context, const FileSettings& settings)
      : FileBin(context),
        settings_(settings),
        files_(spec().files()),
        decoder_(context.media.device) {
    own_rate_ = spec().is_sequence ? rate_ : Fraction{0, 1};
    if (spec().is_sequence) duration_ = time_of(files_.size());
    gst::Pipeline::link({add_appsrc(nullptr), context.importer.input()});
  }

  std::string decoder() const override { return first_decoder_; }
  FrameMetadata metadata_of(const GstBuffer& /*frame*/) const override { return latest_; }

 private:
  Duration time_of(std::size_t index) const {
    return from_seconds(static_cast<double>(index) / rate_.value());
  }

  gst::Ptr<GstSample> next_sample() override {
    while (taken_ < files_.size()) {
      try {
        return read_picture(ByteFile(files_[taken_++]));
      } catch (const Error& error) {
        note_fault(error.what());
      }
    }
    return nullptr;
  }

  gst::Ptr<GstSample> read_picture(const ByteFile& file) {
    DecodedPicture picture = decoder_.decode(file);
    if (!picture.damage.empty()) note_fault("it is " + picture.damage);
    for (const std::string& caveat : picture.caveats) note_caveat(caveat);
    if (picture.tags.has_location && settings_.keep_location != false) note_caveat(kLocationIsLost);
    if (first_decoder_.empty()) first_decoder_ = picture.decoder;
    if (settings_.auto_rotate) latest_.orientation = picture.tags.orientation;
    picture.frame->sample_aspect_ratio = {};  // It comes from dots per inch, which viewers ignore.
    return av::sample_of(std::move(picture.frame));
  }

  void note_fault(const std::string& cause) {
    note_damage(
        spec().is_sequence ? fmt::format("'{}': {}", files_[taken_ - 1].string(), cause) : cause,
        time_of(taken_ - 1), time_of(taken_));
  }

  const FileSettings& settings_;
  std::vector<std::filesystem::path> files_;
  PictureDecoder decoder_;
  Fraction rate_ = stated_or_assumed(spec().is_sequence ? spec().forced_rate() : Fraction{0, 1});
  std::size_t taken_ = 0;
  std::string first_decoder_;
  FrameMetadata latest_;
};

}  // namespace

std::unique_ptr<SourceBin> add_picture_bin(const BinContext& context,
                                           const FileSettings& settings) {
  if (!context.spec.is_sequence && !is_picture(context.spec.path)) return nullptr;
  return std::make_unique<PictureBin>(context, settings);
}

}  // namespace edgepipe
