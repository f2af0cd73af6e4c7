#include "outputs/files/picture_output.hpp"

#include "base/numbered_name.hpp"
#include "media/gst/caps.hpp"
#include "outputs/output_type.hpp"
#include "outputs/recording/picture_recorder.hpp"
#include "outputs/recording/recorder.hpp"
#include "outputs/sending_output.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

/// PNG without a quality. Returns the codec's name.
std::string append_picture_encoder(gst::Sender& sender, const VideoFormat& format,
                                   std::optional<int> jpeg_quality) {
  sender.set_caps(gst::caps_of(format).get());
  GstElement* encoder = sender.append({jpeg_quality ? "jpegenc" : "pngenc", gst::kGood});
  if (jpeg_quality) gst::set(encoder, "quality", *jpeg_quality);
  return jpeg_quality ? "JPEG (jpegenc)" : "PNG (pngenc)";
}

/// One picture, or with `names` one for each frame, numbered from 1. Each appears once it is whole.
class PictureOutput final : public FrameSender {
 public:
  PictureOutput(std::optional<NumberedName> names, std::optional<int> jpeg_quality,
                const OutputContext& context)
      : FrameSender(context.label, names ? context.patience() : std::nullopt),
        names_(std::move(names)),
        jpeg_quality_(jpeg_quality),
        file_(context.file),
        overwrite_(context.overwrite) {}
  PictureOutput(const PictureOutput&) = delete;
  PictureOutput& operator=(const PictureOutput&) = delete;
  ~PictureOutput() override { stop(); }

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& format) override {
    std::string codec = append_picture_encoder(sender, format, jpeg_quality_);
    if (!names_) {
      sender.start(file_->descriptor());
      return codec;
    }
    sender.start_collecting(nullptr, [this, names = *names_](GstSample* sample) {
      PendingFile file(names.at(++written_), overwrite_);
      file.write(gst::bytes_of(sample));
      file.publish();
    });
    return codec;
  }

 private:
  std::optional<NumberedName> names_;
  std::optional<int> jpeg_quality_;
  PendingFile* file_;
  bool overwrite_;
  std::int64_t written_ = 0;
};

Picture for_png(Recipe& recipe, const Picture& picture) {
  if (picture.format.pixels == PixelFormat::gray16)
    return convert(recipe, picture, with_pixels(picture.format, PixelFormat::gray16be));
  const PixelFormat color = picture.format.has_alpha ? PixelFormat::rgba : PixelFormat::rgb;
  return as_one_of(recipe, picture, {PixelFormat::gray, color});
}

/// JPEG has no tags: its colour is always full-range BT.601.
Picture for_jpeg(Recipe& recipe, const Picture& picture) {
  if (is_gray(picture.format.pixels)) return as_one_of(recipe, picture, {PixelFormat::gray});
  VideoFormat format = with_pixels(picture.format, PixelFormat::i420);
  format.matrix = ColorMatrix::bt601;
  format.range = ColorRange::full;
  return convert(recipe, picture, format);
}

OutputSetup configure_picture(const OutputRequest& request) {
  const std::optional quality = request.arguments.find<int>("quality");
  if (std::optional setup = configure_picture_recording(request, quality)) {
    std::get<TakesFrames>(setup->takes).convert = quality ? for_jpeg : for_png;
    return std::move(*setup);
  }
  const std::optional names =
      request.purpose == Purpose::run ? NumberedName::parse(request.path) : std::nullopt;
  const auto open = [=](const OutputContext& context) {
    return std::make_unique<PictureOutput>(names, quality, context);
  };
  return {.takes =
              TakesFrames{
                  .open = open, .convert = quality ? for_jpeg : for_png, .only_the_first = !names},
          .file = names ? FileUse::sequence : FileUse::whole};
}

const OutputRegistration kPngOutput({{".png"}, limit_parameters(), configure_picture});
const OutputRegistration kJpegOutput({{".jpg", ".jpeg"},
                                      joined(limit_parameters(),
                                             {{"quality", Integer{1, 100}, 95,
                                               "Higher is better, and larger."}}),
                                      configure_picture});

}  // namespace

std::string encode_picture(const Frame& frame, std::optional<int> jpeg_quality) {
  std::string bytes;
  gst::Sender sender(kLivePatience);
  append_picture_encoder(sender, frame.format, jpeg_quality);
  sender.start_collecting(nullptr, [&](GstSample* sample) { bytes = gst::bytes_of(sample); });
  sender.push(gst::pack_video(frame));
  sender.finish();
  return bytes;
}

}  // namespace edgepipe
