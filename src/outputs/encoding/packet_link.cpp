#include "outputs/encoding/packet_link.hpp"

#include <fmt/core.h>

#include "media/packet.hpp"
#include "outputs/output_link.hpp"
#include "outputs/sound/camera_sound.hpp"

namespace edgepipe {
namespace {

/// What an output may fall behind by: 17 s at 30 fps.
constexpr std::size_t kMostPackets = 512;

/// Past this many, an output is behind, unless it is a recording, which nobody waits for.
constexpr std::size_t kFewPackets = 16;

class QueuedPackets final : public PacketLink, private OutputLink<PacketSink> {
 public:
  QueuedPackets(const Opener<PacketSink>& open, const OutputContext& context)
      : OutputLink(
            context.label, [open, context] { return open(context); }, context.retries,
            context.live || context.is_recording ? kMostPackets : kFewPackets),
        label_(context.label),
        live_(context.live),
        retries_(context.retries),
        is_recording_(context.is_recording),
        is_unhurried_(context.is_recording && context.is_copy),
        sound_(context.camera_sound) {}

  Output& output() override { return *this; }

  Demand demand(const Frame& frame, StreamId stream) override {
    check();
    const std::optional wanted = ask([&](PacketSink& sink) { return sink.demand(frame); });
    const bool is_behind = live_ && !is_recording_ && queue().size() >= kFewPackets;
    if (is_behind) note_any_stall();
    const std::scoped_lock lock(mutex_);
    misses_frame_ = !wanted || is_behind;
    if (!wanted) asked_ = 0;  // It needs a keyframe once it is open again.
    if (!wanted || is_behind || wanted == Demand::nothing) return Demand::nothing;
    return std::exchange(asked_, stream) != stream ? Demand::keyframe : *wanted;
  }

  void note_skipped() override {
    const std::scoped_lock lock(mutex_);
    if (misses_frame_) count_drop();
  }

  void write(const Packet& packet, StreamId stream) override {
    std::unique_lock lock(mutex_);
    // On a reload, one encoder may start while another is still finishing.
    if (stream != stream_ && (!packet.is_keyframe || packet.start <= newest_)) {
      if (stream_ != 0) count_drop();
      return;
    }
    stream_ = stream;
    newest_ = std::max(newest_, packet.start);
    Packet heard = packet;
    if (sound_) add_sound(heard);
    if (live_) {
      const bool is_decodable = packet.is_keyframe || !has_dropped_;
      has_dropped_ = !is_decodable || !(is_unhurried_ ? queue().try_push_quietly(std::move(heard))
                                                      : queue().try_push(std::move(heard)));
      if (!has_dropped_) return;
      count_drop();
      if (!is_recording_) note_any_stall();
      return;
    }
    lock.unlock();
    queue().push(std::move(heard));
  }

  void copy(const Packet& packet, const FrameTime& time) override {
    check();
    if (ask([&](PacketSink& sink) { return sink.demand({{}, {}, time}); }))
      return write(packet, copied_stream_);
    ++copied_stream_;  // It needs a keyframe once it is open again.
    count_drop();
  }

  void note_lost(std::int64_t frames, const std::string& encoder) override {
    const std::scoped_lock lock(mutex_);
    loss_ =
        fmt::format("'{}' lacks {} frames, which {} did not give back", label_, frames, encoder);
    // A run's report has it too, but a service has none.
    if (retries_) log::warning(loss_);
  }

 private:
  using OutputLink::demand;
  using OutputLink::write;

  void add_sound(Packet& packet) {
    packet.sound = sound_->read(latest_sound_, packet.decoded);
    // A camera may send its sound less often than its frames, and then the next is still to come.
    const Duration first = packet.sound.empty()
                               ? latest_sound_.value_or(packet.decoded) + av::kAacFrameTime
                               : packet.sound.front().start;
    packet.sound_lead = std::max(packet.decoded - first, Duration{});
  }

  OutputStatus status() const override {
    OutputStatus status = OutputLink::status();
    const std::scoped_lock lock(mutex_);
    status.loss = loss_;
    if (sound_) status.sound = "converted to AAC";
    if (has_dropped_ && is_recording_)
      status.alarm = "the disk does not keep up, so frames are lost";
    return status;
  }

  std::string label_;
  bool live_;
  bool retries_;
  bool is_recording_;
  bool is_unhurried_;  ///< Its thread then finds the packets by itself, a few times a second.
  std::shared_ptr<CameraSound> sound_;
  StreamId copied_stream_ = 1;  ///< The copying thread's.

  mutable std::mutex mutex_;
  std::optional<Duration> latest_sound_;
  StreamId asked_ = 0;   ///< The latest that it has asked for a first keyframe.
  StreamId stream_ = 0;  ///< The one that it takes.
  Duration newest_ = Duration::min();
  bool misses_frame_ = false;
  bool has_dropped_ = false;  ///< Since the latest keyframe.
  std::string loss_;
};

}  // namespace

std::shared_ptr<PacketLink> open_packet_link(const Opener<PacketSink>& open,
                                             const OutputContext& context) {
  return std::make_shared<QueuedPackets>(open, context);
}

}  // namespace edgepipe
