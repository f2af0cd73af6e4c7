#include "outputs/recording/segment.hpp"

namespace edgepipe {

Segment::Segment(const std::filesystem::path& path, const VideoTarget& target, const Packet& first,
                 bool overwrite, VideoWriter::Setting setting)
    : path_(path),
      first_(first),
      file_(path, overwrite),
      writer_(file_, target, first, std::move(setting)) {}

std::uint64_t Segment::bytes_for(const Packet& packet) {
  // MPEG-TS adds the most: 4 bytes in 188, padding, and its three tables.
  return packet.size() * 188 / 184 + 800 + packet.sound.size() * 2 * 188;
}

void Segment::write(const Packet& packet) {
  constexpr std::uint64_t kIndexEntryBytes = 32;
  const std::uint64_t before = writer_.written_bytes();
  writer_.write(packet);
  // A fragment is written when the packet after it comes.
  if (writer_.written_bytes() > before) {
    unwritten_bytes_ = 0;
    index_bytes_ += kIndexEntryBytes;
  }
  unwritten_bytes_ += bytes_for(packet);
}

void Segment::finish() {
  writer_.finish();
  file_.prepare();
  file_.publish();
}

}  // namespace edgepipe
