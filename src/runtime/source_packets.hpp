#pragma once

#include <future>
#include <mutex>

#include "media/codec.hpp"
#include "outputs/encoding/packet_link.hpp"
#include "sources/source_tap.hpp"

namespace edgepipe {

class Broadcast;

/// Takes one source's own packets to the outputs that copy them, and keeps its sound for all
/// outputs. It outlasts the source's connections. Safe to use from several threads.
class SourcePackets final : public SourceTap {
 public:
  explicit SourcePackets(MediaContext context);
  SourcePackets(const SourcePackets&) = delete;
  SourcePackets& operator=(const SourcePackets&) = delete;
  ~SourcePackets() override;

  /// New ones begin at the latest keyframe.
  void set_outputs(std::vector<std::shared_ptr<PacketLink>> links);

  /// Packets have other times than their frames, so each of the two has a track of its own.
  std::shared_ptr<CameraSound> sound(bool for_copy);

  /// Junctions keep a camera's sound on their own timelines. They have no packets.
  void share_sound_with(std::vector<std::shared_ptr<SourcePackets>> junctions);

  // For the thread that feeds the source's lane.

  /// For each frame. A file's packets go out now. Throws if an output has failed.
  void follow(const FrameTime& frame);

  /// No more packets go out, but for the rest of a file that `is_whole`.
  void finish(bool is_whole);

  // For any thread.

  const std::shared_ptr<Broadcast>& broadcast() const { return broadcast_; }

  /// The latest keyframe, decoded by whoever first waits for it. Invalid if there is none.
  std::shared_future<Frame> snapshot() const;

  /// Adds the codec, and any alarm.
  void describe_copy(OutputStatus& status) const;

  void begin_connection(const SourceSpec& spec) override;
  void take_packet(Packet packet) override;
  void take_sound(const SoundSamples& sound) override;

 private:
  struct Connection;

  std::vector<std::shared_ptr<CameraSound>> tracks() const;
  void send(Packet packet, FrameTime time);
  void follow_with(const std::weak_ptr<CameraSound>& sound, const FrameTime& frame) const;
  void guarded(const std::function<void()>& work);

  const MediaContext context_;
  const std::shared_ptr<Broadcast> broadcast_;

  std::mutex sending_;  ///< Held while a file's packet waits for its outputs.
  std::unique_ptr<Connection> connection_;
  std::vector<std::shared_ptr<PacketLink>> links_;
  FrameTime latest_;  ///< Of a packet.
  std::exception_ptr failure_;

  mutable std::mutex mutex_;
  std::string label_;
  std::weak_ptr<CameraSound> sound_of_frames_;  ///< They are made only while outputs hold them.
  std::weak_ptr<CameraSound> sound_of_packets_;
  std::vector<std::shared_ptr<SourcePackets>> junctions_;
  std::shared_future<Frame> snapshot_;
  std::optional<VideoCodec> codec_;
  bool lacks_keyframes_ = false;
};

}  // namespace edgepipe
