#include "outputs/output.hpp"

#include <atomic>

#include "media/gst/caps.hpp"
#include "media/gst/packing.hpp"
#include "media/gst/sender.hpp"
#include "outputs/output_kinds.hpp"

namespace edgepipe {
namespace {

class NullOutput final : public Output {
 public:
  void write(const Product& /*product*/, const std::shared_ptr<Encoder>& /*encoder*/) override {
    ++frames_;
  }
  void finish() override {}
  OutputStatus status() const override { return {"discarded", frames_}; }

 private:
  std::atomic<std::int64_t> frames_ = 0;
};

}  // namespace

std::unique_ptr<Output> open_output(const OutputTarget& target, const OutputSetting& setting) {
  if (target.is_whole_file()) {
    return target.is_compressed()
               ? open_packet_output(target, setting, open_video_file(target, setting))
               : open_file_output(target, setting);
  }
  if (target.is_sequence) return open_sequence_output(target, setting);
  switch (target.kind) {
    case OutputKind::null: return std::make_unique<NullOutput>();
    case OutputKind::jsonl: return open_lines_output(target);
    case OutputKind::mqtt:
    case OutputKind::mqtts: return open_mqtt_output(target, setting);
    case OutputKind::shm: return open_ring_output(target, setting);
    case OutputKind::display:
    case OutputKind::gst: return open_raw_output(target, setting);
    case OutputKind::rtsp: return open_packet_output(target, setting, open_rtsp_sink(target));
    case OutputKind::udp: return open_packet_output(target, setting, open_udp_sink(target));
    default: return open_packet_output(target, setting, open_recorder(target, setting));
  }
}

std::string encode_jpeg(const Frame& frame, int quality) {
  std::string jpeg;
  gst::Sender sender(kLivePatience);
  sender.set_caps(gst::caps_of(frame.format).get());
  gst::set(sender.append({"jpegenc", gst::kGood}), "quality", quality);
  sender.start_collecting(nullptr, [&](GstSample* sample) { jpeg = gst::bytes_of(sample); });
  sender.push(gst::pack_video(frame));
  sender.finish();
  return jpeg;
}

}  // namespace edgepipe
