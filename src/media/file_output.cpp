#include "media/gst_caps.hpp"
#include "media/muxer.hpp"
#include "media/output_kinds.hpp"
#include "media/packing.hpp"
#include "media/y4m.hpp"

namespace edgepipe {
namespace {

/// One file, from a run's start to its end. A pipe's reader may take any time.
class FileOutput final : public SendingOutput {
 public:
  FileOutput(const OutputTarget& target, const OutputSetting& setting)
      : SendingOutput(target.label(), std::nullopt),
        target_(target),
        file_(*setting.file),
        survives_kill_(setting.irreplaceable) {}

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& format) override {
    if (target_.is_compressed()) {
      muxer_.emplace(sender, target_.kind, file_, survives_kill_);
      return "";
    }
    std::string codec = add_picture_encoder(sender, format);
    sender.start(file_.descriptor());
    if (target_.kind == OutputKind::y4m) sender.push(gst::pack_bytes(y4m::header(format)));
    return codec;
  }

  bool prepare_for(const FrameTime& /*time*/, gst::Sender& /*sender*/) override {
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
  /// Returns its name.
  std::string add_picture_encoder(gst::Sender& sender, const VideoFormat& format) const {
    if (!target_.is_still()) return target_.kind == OutputKind::y4m ? "Y4M" : "JSON lines";
    sender.set_caps(gst::caps_of(format).get());
    if (target_.kind == OutputKind::png) {
      sender.append({"pngenc", gst::kGood});
      return "PNG (pngenc)";
    }
    gst::set(sender.append({"jpegenc", gst::kGood}), "quality",
             target_.options.get<int>("quality"));
    return "JPEG (jpegenc)";
  }

  OutputTarget target_;
  PendingFile& file_;
  bool survives_kill_;
  std::optional<Muxer> muxer_;
};

}  // namespace

std::unique_ptr<Output> open_file_output(const OutputTarget& target, const OutputSetting& setting) {
  return std::make_unique<FileOutput>(target, setting);
}

}  // namespace edgepipe
