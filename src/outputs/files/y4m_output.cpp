#include "media/containers/y4m.hpp"
#include "outputs/output_type.hpp"
#include "outputs/sending_output.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

/// It has no patience to run out of, since a pipe's reader may take any time.
class Y4mOutput final : public FrameSender {
 public:
  explicit Y4mOutput(const OutputContext& context)
      : FrameSender(context.label, std::nullopt), file_(*context.file) {}

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& format) override {
    sender.start(file_.descriptor());
    sender.push(gst::pack_bytes(y4m::header(format)));
    return "Y4M";
  }

  gst::Ptr<GstBufferList> pack(const Frame& frame) override {
    return gst::pack_bytes(std::string(y4m::kFrameMarker), frame.planes);
  }

 private:
  PendingFile& file_;
};

/// Y4M can tag the range, but its readers guess the matrix from the height.
Picture for_y4m(Recipe& recipe, const Picture& picture) {
  VideoFormat format = with_pixels(picture.format, PixelFormat::i420);
  if (!is_yuv(picture.format.pixels)) format.matrix = customary_matrix(format.height);
  return convert(recipe, picture, format);
}

OutputSetup configure_y4m(const OutputRequest& request) {
  request.refuse_in_service();
  const auto open = [](const OutputContext& context) {
    return std::make_unique<Y4mOutput>(context);
  };
  return {.takes = TakesFrames{open, for_y4m}, .file = FileUse::whole, .is_video = true};
}

const OutputRegistration kY4mOutput({{".y4m"}, {}, configure_y4m});

}  // namespace
}  // namespace edgepipe
