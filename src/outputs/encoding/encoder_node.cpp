#include "outputs/encoding/encoder_node.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "media/packet.hpp"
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

/// The frames that an encoder has taken and not given back.
class FramesInEncoder {
 public:
  struct Note {
    Duration duration;  ///< The parser would go by the stated rate, if there is one.
    std::shared_ptr<const PacketTakers> links;
  };

  void add(const EncoderInput& input) {
    const std::scoped_lock lock(mutex_);
    by_start_[input.frame.time.start] = {input.frame.time.duration, input.links};
    if (!latest_links_) latest_links_ = input.links;
    ++count_;
  }

  Note remove(const Packet& packet) {
    const std::scoped_lock lock(mutex_);
    const auto noted = by_start_.extract(packet.start);
    const Note note = noted ? noted.mapped() : Note{packet.duration, latest_links_};
    by_start_.erase(by_start_.begin(), by_start_.lower_bound(packet.decoded));  // Any that it lost.
    latest_links_ = note.links;
    --count_;
    return note;
  }

  std::int64_t count() const { return count_; }

 private:
  std::mutex mutex_;
  std::map<Duration, Note> by_start_;
  std::shared_ptr<const PacketTakers> latest_links_;
  std::atomic<std::int64_t> count_ = 0;
};

class GstEncoderNode final : public SendingOutput<EncoderNode> {
 public:
  explicit GstEncoderNode(const OutputContext& context)
      : SendingOutput(context.label, context.patience()) {}
  GstEncoderNode(const GstEncoderNode&) = delete;
  GstEncoderNode& operator=(const GstEncoderNode&) = delete;
  ~GstEncoderNode() override { stop(); }

  void write(const EncoderInput& input) override {
    const Frame& frame = input.frame;
    if (!is_started() || input.encoder != encoder_ || frame.format != format_)
      restart([&](gst::Sender& sender) { return start(sender, input); });
    links_ = input.links;
    Demand demand = Demand::nothing;
    for (const auto& link : *links_) demand = std::max(demand, link->demand(frame, stream_));
    if (demand == Demand::nothing) {
      for (const auto& link : *links_) link->note_skipped();
      return;
    }
    frames_->add(input);
    send([&](gst::Sender& sender) {
      count_copy(encoder_->push(sender, frame, is_keyframe_due(demand)));
    });
  }

  void finish() override {
    if (!is_started()) return;
    SendingOutput::finish();
    for (const auto& link : *links_) {
      if (frames_->count() > 0) link->note_lost(frames_->count(), encoder_->name());
    }
  }

 private:
  enum class Progress { unused, taking, giving };

  std::string start(gst::Sender& sender, const EncoderInput& input) {
    static std::atomic<PacketTaker::StreamId> streams = 0;
    stream_ = ++streams;
    encoder_ = input.encoder;
    format_ = input.frame.format;
    frames_ = std::make_unique<FramesInEncoder>();
    progress_ = Progress::unused;
    encoder_->append_to(sender, format_);
    const gst::Ptr<GstCaps> caps = byte_stream_caps(encoder_->codec());
    sender.start_collecting(caps.get(), [this](GstSample* sample) { hand_out(packet_of(sample)); });
    return encoder_->name();
  }

  /// Its first frame is a keyframe anyway. One that is asked for before any has come out makes
  /// x264's element (as of 1.22) ignore every later request.
  bool is_keyframe_due(Demand demand) {
    if (progress_ == Progress::unused) {
      progress_ = Progress::taking;
      return false;
    }
    owes_keyframe_ = owes_keyframe_ || demand == Demand::keyframe;
    return progress_ == Progress::giving && std::exchange(owes_keyframe_, false);
  }

  /// On GStreamer's thread.
  void hand_out(Packet packet) {
    progress_ = Progress::giving;
    const auto [duration, links] = frames_->remove(packet);
    packet.duration = duration;
    packet.keyframe_leeway = encoder_->early_frames() * duration;
    for (const auto& link : *links) link->write(packet, stream_);
  }

  // Of the sender that is running.
  PacketTaker::StreamId stream_ = 0;
  std::shared_ptr<Encoder> encoder_;
  VideoFormat format_;
  std::unique_ptr<FramesInEncoder> frames_;
  std::atomic<Progress> progress_ = Progress::unused;

  std::shared_ptr<const PacketTakers> links_;  ///< Of the latest frame.
  bool owes_keyframe_ = false;
};

}  // namespace

std::unique_ptr<EncoderNode> open_encoder_node(const OutputContext& context) {
  return std::make_unique<GstEncoderNode>(context);
}

}  // namespace edgepipe
