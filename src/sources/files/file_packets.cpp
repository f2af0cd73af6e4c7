#include "sources/files/file_packets.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "media/containers/geometry.hpp"

namespace edgepipe {

FilePackets::FilePackets(const SourceSpec& spec)
    : path_(spec.path), loops_(spec.loops()), length_(spec.duration()) {
  try {
    if (spec.is_sequence || spec.is_pipe()) throw Error("it is neither H.264 nor H.265");
    reader_ = std::make_unique<PacketReader>(path_);
    const Geometry geometry = geometry_of(reader_->demuxer().file(), reader_->demuxer().track());
    if (geometry.orientation != Orientation{} && !spec.ignores_rotation)
      throw Error("it would lose its rotation tag, unless you mean that by 'auto_rotate: false'");
    if (geometry.crop) throw Error("it would show what its container crops away");
  } catch (const Error& error) {
    throw Error(fmt::format("{}, so remove 'codec: copy'", error.what()));
  }
}

std::optional<Packet> FilePackets::next_for(const FrameTime& frame) {
  if (!shift_) {
    const Duration from = frame.origin - reader_->origin();
    reader_->select(std::max(from, Duration{}),
                    length_ && !loops_ ? from + *length_ : Duration::max());
    shift_ = frame.start - from;
  }
  if (!ahead_) ahead_ = next();
  if (!ahead_ && loops_) {
    reader_ = std::make_unique<PacketReader>(path_);
    reader_->select();
    shift_ = end_;
    ahead_ = next();
  }
  if (!ahead_ || ahead_->decoded >= frame.start + frame.duration) return std::nullopt;
  return std::exchange(ahead_, std::nullopt);
}

std::optional<Packet> FilePackets::next() {
  if (ahead_) return std::exchange(ahead_, std::nullopt);
  const std::optional packet = shift_ ? reader_->next() : std::nullopt;
  if (!packet || !shift_) return std::nullopt;
  end_ = std::max(end_, packet->start + packet->duration + *shift_);
  return packet->moved(*shift_);
}

}  // namespace edgepipe
