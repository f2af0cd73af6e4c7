#pragma once

#include <optional>

#include "media/containers/frame_clock.hpp"
#include "sources/source_bin.hpp"

namespace edgepipe {

/// Gives a connection's pictures their times, and the format that its keys ask for.
class FrameMaker {
 public:
  explicit FrameMaker(const SourceSpec& spec) : spec_(spec) {}

  /// `forced_rate` takes the place of their own times.
  Frame make(FrameImporter::Picture picture, const FrameMetadata& metadata,
             std::optional<Fraction> forced_rate);

  FrameClock& clock() { return clock_; }

 private:
  VideoFormat format_for(VideoFormat format, std::optional<Fraction> forced_rate) const;

  const SourceSpec& spec_;
  FrameClock clock_;
  std::optional<VideoFormat> first_;
  VideoFormat latest_;
};

}  // namespace edgepipe
