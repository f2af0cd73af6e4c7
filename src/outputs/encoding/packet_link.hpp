#pragma once

#include <memory>

#include "outputs/output_type.hpp"

namespace edgepipe {

/// Joins an encoder and one output, which has a thread and a queue of its own. So a live output
/// that is slow or has failed costs the encoder's others nothing. It outlasts its encoders.
class PacketLink {
 public:
  /// Stands for the packets of one encoder from its start, which need each other to be decoded.
  using StreamId = std::uint64_t;

  virtual ~PacketLink() = default;

  virtual Output& output() = 0;

  // These are for encoders' threads.

  /// Throws if the output has failed, and does not retry.
  virtual Demand demand(const Frame& frame, StreamId stream) = 0;

  /// That frame is not encoded, since no output demands it.
  virtual void note_skipped() = 0;

  virtual void write(const Packet& packet, StreamId stream) = 0;

  /// The encoder has ended without giving these back.
  virtual void note_lost(std::int64_t frames, const std::string& encoder) = 0;
};

std::shared_ptr<PacketLink> open_packet_link(const Opener<PacketSink>& open,
                                             const OutputContext& context);

}  // namespace edgepipe
