#include "stages/support/word_cache.hpp"

#include "kernels/composition/copy.hpp"

namespace edgepipe {

void WordCache::begin_frame(const kernels::Stream& stream, const Plane& ink) {
  if (ink.data != ink_.data || used_ > kColumns * 3 / 4) {
    places_.clear();
    used_ = 0;
  }
  stream_ = stream;
  ink_ = ink;
}

WordCache::Place WordCache::place_of(const std::string& word) {
  if (const auto known = places_.find(word); known != places_.end()) return known->second;
  const PlaneShape shape{std::min(pen_.width(word) + 2 * overhang(), kColumns / 4), pen_.height()};
  if (used_ + shape.width > kColumns) return {};
  std::vector<std::uint8_t> samples(shape.samples());
  const Plane drawn{shape, samples.data(), shape.width};
  pen_.draw(drawn, overhang(), word);
  // CUDA has taken its own copy of such memory by the time that this returns.
  kernels::copy(stream_, drawn, {shape, ink_.data + used_, ink_.stride});
  used_ += shape.width;
  return places_[word] = {used_ - shape.width, shape.width};
}

}  // namespace edgepipe
