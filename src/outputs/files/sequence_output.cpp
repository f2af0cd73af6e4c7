#include "base/numbered_name.hpp"
#include "media/gst/caps.hpp"
#include "outputs/output_kinds.hpp"
#include "outputs/sending_output.hpp"

namespace edgepipe {
namespace {

/// A picture for each frame, numbered from 1. Each appears once it is whole.
class SequenceOutput final : public SendingOutput {
 public:
  SequenceOutput(const OutputTarget& target, const OutputSetting& setting)
      : SendingOutput(target.label(), patience_for(setting)),
        target_(target),
        names_(NumberedName::parse(target.path).value_or(NumberedName{})),
        overwrite_(setting.overwrite) {}
  SequenceOutput(const SequenceOutput&) = delete;
  SequenceOutput& operator=(const SequenceOutput&) = delete;
  ~SequenceOutput() override { stop(); }

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& format) override {
    std::string codec = append_picture_encoder(sender, target_, format);
    sender.start_collecting(nullptr, [this](GstSample* sample) {
      PendingFile file(names_.at(++written_), overwrite_);
      file.write(gst::bytes_of(sample));
      file.publish();
    });
    return codec;
  }

 private:
  OutputTarget target_;
  NumberedName names_;
  bool overwrite_;
  std::int64_t written_ = 0;
};

}  // namespace

std::string append_picture_encoder(gst::Sender& sender, const OutputTarget& target,
                                   const VideoFormat& format) {
  sender.set_caps(gst::caps_of(format).get());
  if (target.kind == OutputKind::png) {
    sender.append({"pngenc", gst::kGood});
    return "PNG (pngenc)";
  }
  gst::set(sender.append({"jpegenc", gst::kGood}), "quality", target.options.get<int>("quality"));
  return "JPEG (jpegenc)";
}

std::unique_ptr<Output> open_sequence_output(const OutputTarget& target,
                                             const OutputSetting& setting) {
  return std::make_unique<SequenceOutput>(target, setting);
}

}  // namespace edgepipe
