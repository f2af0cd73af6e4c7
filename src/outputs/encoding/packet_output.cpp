#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "outputs/output_kinds.hpp"
#include "outputs/sending_output.hpp"

namespace edgepipe {
namespace {

/// Encoders move their times by 1000 hours, to keep the first decoding times above zero.
Duration on_timeline(const GstSegment* segment, GstClockTime time) {
  guint64 magnitude = 0;
  const int sign = gst_segment_to_running_time_full(segment, GST_FORMAT_TIME, time, &magnitude);
  return Duration(sign * static_cast<std::int64_t>(magnitude));
}

Packet packet_of(GstSample* sample) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  const GstSegment* segment = gst_sample_get_segment(sample);
  // A copy, since a hardware encoder has few buffers, and a packet may be kept for seconds.
  return {{gst_buffer_copy_deep(buffer), gst::Release{}},
          {gst_caps_ref(gst_sample_get_caps(sample)), gst::Release{}},
          on_timeline(segment, buffer->pts),
          on_timeline(segment, buffer->dts != GST_CLOCK_TIME_NONE ? buffer->dts : buffer->pts),
          Duration(buffer->duration != GST_CLOCK_TIME_NONE ? buffer->duration : 0),
          gst_buffer_has_flags(buffer, GST_BUFFER_FLAG_DELTA_UNIT) == FALSE};
}

/// How long the frames in an encoder last. Its parser would go by the stated rate, if there is one.
class FrameDurations {
 public:
  void note(const FrameTime& time) {
    const std::scoped_lock lock(mutex_);
    by_start_[time.start] = time.duration;
  }

  void restore(Packet& packet) {
    const std::scoped_lock lock(mutex_);
    if (const auto noted = by_start_.extract(packet.start)) packet.duration = noted.mapped();
    by_start_.erase(by_start_.begin(), by_start_.lower_bound(packet.decoded));  // Any that it lost.
  }

 private:
  std::mutex mutex_;
  std::map<Duration, Duration> by_start_;
};

/// An encoder in front of a `PacketSink`.
class PacketOutput final : public SendingOutput {
 public:
  PacketOutput(const OutputTarget& target, const OutputSetting& setting,
               std::unique_ptr<PacketSink> sink)
      // A file may be a pipe, whose reader may take any time.
      : SendingOutput(target.label(),
                      target.is_whole_file() ? std::nullopt : patience_for(setting)),
        codec_(target.options.get<VideoCodec>("codec")),
        sink_(std::move(sink)) {}
  PacketOutput(const PacketOutput&) = delete;
  PacketOutput& operator=(const PacketOutput&) = delete;
  ~PacketOutput() override {
    sink_->abort();  // The encoder's thread may be waiting in it.
    stop();
  }

  void write(const Product& product, const std::shared_ptr<Encoder>& encoder) override {
    sink_->follow(std::get<Frame>(product));
    SendingOutput::write(product, encoder);
  }

  void check() override {
    SendingOutput::check();
    sink_->check();
  }

  void finish() override {
    SendingOutput::finish();
    sink_->finish();
  }

  void abort() override {
    SendingOutput::abort();
    sink_->abort();
  }

  OutputStatus status() const override {
    OutputStatus status = SendingOutput::status();
    sink_->add_to(status);
    return status;
  }

 protected:
  std::string start(gst::Sender& sender, const VideoFormat& /*format*/) override {
    progress_ = Progress::unused;
    const gst::Ptr<GstCaps> caps(gst_caps_new_simple(
        codec_ == VideoCodec::h264 ? "video/x-h264" : "video/x-h265", "stream-format",
        G_TYPE_STRING, "byte-stream", "alignment", G_TYPE_STRING, "au", nullptr));
    sender.start_collecting(caps.get(),
                            [this, early = encoder().early_frames()](GstSample* sample) {
                              progress_ = Progress::giving;
                              Packet packet = packet_of(sample);
                              durations_.restore(packet);
                              packet.keyframe_leeway = early * packet.duration;
                              sink_->take(std::move(packet));
                            });
    return "";
  }

  bool prepare_for(const FrameTime& time) override {
    const Demand demand = sink_->demand(time);
    if (demand == Demand::nothing) return false;
    durations_.note(time);
    // Its first frame is a keyframe anyway. One that is asked for before any has come out makes
    // x264's element (as of 1.22) ignore every later request.
    if (progress_ == Progress::unused) {
      progress_ = Progress::taking;
      return true;
    }
    owes_keyframe_ = owes_keyframe_ || demand == Demand::keyframe;
    if (progress_ == Progress::giving && std::exchange(owes_keyframe_, false))
      encoder().request_keyframe();
    return true;
  }

 private:
  enum class Progress { unused, taking, giving };

  std::atomic<Progress> progress_ = Progress::unused;  ///< The encoder's.
  bool owes_keyframe_ = false;
  FrameDurations durations_;
  VideoCodec codec_;
  std::unique_ptr<PacketSink> sink_;
};

}  // namespace

gst::Factory payloader_of(VideoCodec codec) {
  return {codec == VideoCodec::h264 ? "rtph264pay" : "rtph265pay", gst::kGood};
}

std::unique_ptr<Output> open_packet_output(const OutputTarget& target, const OutputSetting& setting,
                                           std::unique_ptr<PacketSink> sink) {
  return std::make_unique<PacketOutput>(target, setting, std::move(sink));
}

}  // namespace edgepipe
