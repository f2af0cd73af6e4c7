#pragma once

#include <optional>

#include "media/containers/frame_clock.hpp"
#include "sources/feed.hpp"

namespace edgepipe {

/// The rate that takes the place of the frames' own times, if one does.
std::optional<Fraction> forced_rate_of(const SourceSpec& spec, const Feed& feed);

/// Gives a connection's pictures their times, and the format that its options ask for.
class FrameMaker {
 public:
  explicit FrameMaker(const SourceSpec& spec) : spec_(spec) {}

  Frame make(Intake::Picture picture, const FrameFacts& facts, const Feed& feed);

  FrameClock& clock() { return clock_; }

 private:
  VideoFormat format_for(VideoFormat format, const Feed& feed) const;

  const SourceSpec& spec_;
  FrameClock clock_;
  std::optional<VideoFormat> first_;
  VideoFormat latest_;
};

}  // namespace edgepipe
