#pragma once

#include <future>
#include <mutex>

#include "media/codec.hpp"
#include "outputs/encoding/packet_link.hpp"
#include "outputs/sound/sound_tracks.hpp"
#include "sources/source_tap.hpp"

namespace edgepipe {

class Broadcast;

/// Takes one source's own packets to the outputs that copy them, and its sound to the tracks.
/// It outlasts the source's connections. Safe to use from several threads.
class SourcePackets final : public SourceTap {
 public:
  explicit SourcePackets(MediaContext context);
  SourcePackets(const SourcePackets&) = delete;
  SourcePackets& operator=(const SourcePackets&) = delete;
  ~SourcePackets() override;

  /// New ones begin at the latest keyframe.
  void set_outputs(std::vector<std::shared_ptr<PacketLink>> links);

  // For the thread that feeds the source's lane.

  /// For each frame. A file's packets go out now. Throws if an output has failed.
  void follow(const FrameTime& frame);

  /// No more packets go out, but for the rest of a file that `is_whole`.
  void finish(bool is_whole);

  // For any thread.

  const std::shared_ptr<Broadcast>& broadcast() const { return broadcast_; }
  const std::shared_ptr<SoundTracks>& sound() const { return sound_; }

  /// The latest keyframe, decoded by whoever first waits for it. Invalid if there is none.
  std::shared_future<Frame> snapshot() const;

  /// Adds the codec, and any alarm.
  void describe_copy(OutputStatus& status) const;

  void begin_connection(const SourceSpec& spec) override;
  void take_packet(Packet packet) override;
  void take_sound(const SoundSamples& sound) override;

 private:
  struct Connection;

  void send(Packet packet, FrameTime time);
  void warn_of_silence(Clock::time_point now);
  void guarded(const std::function<void()>& work);

  const MediaContext context_;
  const std::shared_ptr<Broadcast> broadcast_;
  const std::shared_ptr<SoundTracks> sound_ = std::make_shared<SoundTracks>();

  std::mutex sending_;  ///< Held while a file's packet waits for its outputs.
  std::unique_ptr<Connection> connection_;
  std::vector<std::shared_ptr<PacketLink>> links_;
  FrameTime latest_;  ///< Of a packet.
  std::exception_ptr failure_;

  mutable std::mutex mutex_;
  std::string label_;
  std::optional<Clock::time_point> sound_due_;  ///< Set by the first frame whose sound is wanted.
  std::shared_future<Frame> snapshot_;
  std::optional<VideoCodec> codec_;
  bool lacks_keyframes_ = false;
};

}  // namespace edgepipe
