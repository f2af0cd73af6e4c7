#include "outputs/recording/segment.hpp"

namespace edgepipe {

Segment::Segment(const std::filesystem::path& path, const VideoTarget& target, const Packet& first,
                 bool overwrite)
    : path_(path),
      caps_(first.caps),
      start_(first.start),
      file_(path, overwrite),
      muxer_(file_, target, &first, {.survives_kill = true, .shift = -first.decoded}) {}

std::uint64_t Segment::bytes_for(const Packet& packet) {
  // MPEG-TS adds the most: 4 bytes in 188, padding, and its three tables.
  return packet.size() * 188 / 184 + 800;
}

bool Segment::can_hold(const Packet& packet) const {
  return packet.caps == caps_ || gst_caps_is_equal(packet.caps.get(), caps_.get()) != FALSE;
}

void Segment::write(const Packet& packet) {
  constexpr std::uint64_t kIndexEntryBytes = 32;
  const std::uint64_t before = muxer_.written_bytes();
  muxer_.write(packet);
  // A fragment is written when the packet after it comes.
  if (muxer_.written_bytes() > before) {
    unwritten_bytes_ = 0;
    index_bytes_ += kIndexEntryBytes;
  }
  unwritten_bytes_ += bytes_for(packet);
}

void Segment::finish() {
  muxer_.finish();
  file_.prepare();
  file_.publish();
}

}  // namespace edgepipe
