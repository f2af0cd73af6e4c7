#pragma once

#include "media/containers/packet_reader.hpp"
#include "sources/source_spec.hpp"

namespace edgepipe {

/// A file's own packets, on the timeline of its frames. It reads the file for itself, so that
/// neither the decoder nor a copy can hold the other up.
class FilePackets {
 public:
  /// Throws if they cannot be copied.
  explicit FilePackets(const SourceSpec& spec);

  /// For each frame, until it gives nothing: those that are decoded before the frame ends.
  std::optional<Packet> next_for(const FrameTime& frame);

  /// After the last frame: those that are left.
  std::optional<Packet> next();

 private:
  std::filesystem::path path_;
  bool loops_;
  std::optional<Duration> length_;
  std::unique_ptr<PacketReader> reader_;
  std::optional<Duration> shift_;  ///< From the reader's times to the frames'.
  std::optional<Packet> ahead_;
  Duration end_{};
};

}  // namespace edgepipe
