#include "media/containers/y4m.hpp"
#include "media/gst/packing.hpp"
#include "outputs/output_kinds.hpp"
#include "outputs/sending_output.hpp"

namespace edgepipe {
namespace {

/// One picture, or a file of Y4M or of lines. A pipe's reader may take any time.
class FileOutput final : public SendingOutput {
 public:
  FileOutput(const OutputTarget& target, const OutputSetting& setting)
      : SendingOutput(target.label(), std::nullopt),
        target_(target),
        file_(*setting.file),
        survives_kill_(setting.irreplaceable) {}

  void write(const Product& product, const std::shared_ptr<Encoder>& encoder) override {
    SendingOutput::write(product, encoder);
    // A camera's lines are read as they come.
    if (survives_kill_ && std::holds_alternative<Record>(product)) file_.publish();
  }

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& format) override {
    std::string codec = target_.kind == OutputKind::y4m ? "Y4M" : "JSON lines";
    if (target_.is_still()) codec = append_picture_encoder(sender, target_, format);
    sender.start(file_.descriptor());
    if (target_.kind == OutputKind::y4m) sender.push(gst::pack_bytes(y4m::header(format)));
    return codec;
  }

  gst::Ptr<GstBufferList> pack(const Product& product) override {
    if (const auto* record = std::get_if<Record>(&product)) {
      return gst::pack_bytes(record->json + '\n');
    }
    if (target_.kind != OutputKind::y4m) return SendingOutput::pack(product);
    return gst::pack_bytes(std::string(y4m::kFrameMarker), std::get<Frame>(product).planes);
  }

 private:
  OutputTarget target_;
  PendingFile& file_;
  bool survives_kill_;
};

}  // namespace

std::unique_ptr<Output> open_file_output(const OutputTarget& target, const OutputSetting& setting) {
  return std::make_unique<FileOutput>(target, setting);
}

}  // namespace edgepipe
