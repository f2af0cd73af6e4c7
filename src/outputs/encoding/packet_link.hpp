#pragma once

#include <memory>

#include "outputs/output_type.hpp"

namespace edgepipe {

/// What an encoder gives its packets to, on its own threads.
class PacketTaker {
 public:
  /// Stands for the packets of one encoder from its start, which need each other to be decoded.
  using StreamId = std::uint64_t;

  virtual ~PacketTaker() = default;

  /// Throws if an output has failed, and does not retry.
  virtual Demand demand(const Frame& frame, StreamId stream) = 0;

  /// That frame is not encoded, since no output demands it.
  virtual void note_skipped() {}

  virtual void write(const Packet& packet, StreamId stream) = 0;

  /// The encoder has ended without giving these back.
  virtual void note_lost(std::int64_t /*frames*/, const std::string& /*encoder*/) {}
};

/// Joins an encoder or a source and one output, which has a thread and a queue of its own. So a
/// live output that is slow or has failed costs the others nothing. It outlasts its encoders.
class PacketLink : public PacketTaker {
 public:
  virtual Output& output() = 0;

  /// In place of `demand` and `write`, for a source's own packet. It throws as `demand` does.
  virtual void copy(const Packet& packet, const FrameTime& time) = 0;
};

std::shared_ptr<PacketLink> open_packet_link(const Opener<PacketSink>& open,
                                             const OutputContext& context);

}  // namespace edgepipe
