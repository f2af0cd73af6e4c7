#include "media/recording/segment.hpp"

#include "media/gst/packing.hpp"

namespace edgepipe {
namespace {

gst::Sender& with_parser(gst::Sender& sender, const OutputTarget& target, const Packet& first) {
  sender.set_caps(first.caps.get());
  sender.append(parser_of(target.options.get<VideoCodec>("codec")));
  return sender;
}

}  // namespace

Segment::Segment(const std::filesystem::path& path, const OutputTarget& target, const Packet& first,
                 bool overwrite)
    : path_(path),
      caps_(first.caps),
      start_(first.start),
      shift_(-first.decoded),
      file_(path, overwrite),
      muxer_(with_parser(sender_, target, first), target.kind, file_, /*survives_kill=*/true) {
  sender_.start(file_.descriptor());
}

std::uint64_t Segment::bytes_for(const Packet& packet) {
  // MPEG-TS adds the most: 4 bytes in 188, padding, and its tables.
  return packet.size() * 188 / 184 + 400;
}

bool Segment::can_hold(const Packet& packet) const {
  return packet.caps == caps_ || gst_caps_is_equal(packet.caps.get(), caps_.get()) != FALSE;
}

void Segment::write(const Packet& packet) {
  muxer_.secure();
  sender_.push(gst::as_list(packet.shifted(shift_)));
  bytes_ += bytes_for(packet);
}

void Segment::finish() {
  sender_.finish();
  file_.prepare();
  file_.publish();
}

}  // namespace edgepipe
