#pragma once

#include <mutex>
#include <vector>

#include "media/packet.hpp"
#include "outputs/encoding/packet_link.hpp"

namespace edgepipe {

/// Lets the page's viewers have the packets that outputs get. It never waits for one. Safe to use
/// from several threads.
class Broadcast final : public PacketTaker, public std::enable_shared_from_this<Broadcast> {
 public:
  /// It watches for as long as it is held.
  class Viewer {
   public:
    /// What has come since the last call. The first starts with a keyframe, as does any after a
    /// break, which one that has fallen behind gets.
    std::vector<Packet> take();

    bool has_ended() const { return broadcast_.expired(); }

   private:
    friend Broadcast;

    std::weak_ptr<Broadcast> broadcast_;
    std::vector<Packet> waiting_;  ///< Guarded by the broadcast, as are the next.
    std::size_t room_ = 0;
    bool needs_keyframe_ = true;
  };

  /// A camera makes no keyframe on demand, so for its packets it keeps those since the latest.
  explicit Broadcast(bool keeps_group) : keeps_group_(keeps_group) {}

  std::shared_ptr<Viewer> join();

  /// From the latest keyframe on; empty if that was too long ago.
  std::vector<Packet> group() const;

  /// What it has kept is not to be shown any more.
  void forget();

  Demand demand(const Frame& frame, StreamId stream) override;
  void write(const Packet& packet, StreamId stream) override;

 private:
  std::vector<std::shared_ptr<Viewer>> viewers();

  bool keeps_group_;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Viewer>> viewers_;
  std::vector<Packet> group_;
  std::size_t group_bytes_ = 0;
  Clock::time_point next_keyframe_allowed_;
};

}  // namespace edgepipe
