#include "footage/joiner.hpp"

namespace edgepipe {

Joiner::Piece Joiner::append(const Packet& first, PacketReader& reader, Date date) {
  if (!muxer_) muxer_.emplace(file_, target_, &first, Muxer::Setting{.tags = {date + first.start}});
  const Duration begin = end_;
  for (std::optional packet = first; packet; packet = reader.next()) {
    packet->start += begin - first.start;
    packet->decoded += begin - first.start;
    end_ = std::max(end_, packet->start + packet->duration);
    muxer_->write(*packet);
  }
  return {first.start, end_ - begin};
}

void Joiner::finish() {
  if (muxer_) muxer_->finish();
}

}  // namespace edgepipe
