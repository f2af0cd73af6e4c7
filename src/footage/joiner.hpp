#pragma once

#include <optional>

#include "footage/packet_reader.hpp"
#include "outputs/files/muxer.hpp"

namespace edgepipe {

/// Writes pieces of video end to end, as they are.
class Joiner {
 public:
  /// Of a piece, in its own file's time.
  struct Piece {
    Duration start;
    Duration length;
  };

  Joiner(PendingFile& file, VideoTarget target) : file_(file), target_(std::move(target)) {}

  /// Takes all that the reader gives, which is at least `first`. `date` is that of its file's
  /// start.
  Piece append(const Packet& first, PacketReader& reader, Date date);

  void finish();

 private:
  PendingFile& file_;
  VideoTarget target_;
  std::optional<Muxer> muxer_;
  Duration end_{};
};

}  // namespace edgepipe
