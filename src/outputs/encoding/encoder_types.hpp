#pragma once

#include <vector>

#include "media/gst/pipeline.hpp"
#include "outputs/encoding/encoder.hpp"

namespace edgepipe {

struct EncoderType {
  gst::Factory factory;
  VideoCodec codec;
  bool is_hardware;
  EncoderNeeds needs;

  /// Throws if the element has no way to follow the settings.
  void (*configure)(GstElement*, const EncoderSettings&);

  /// A Jetson's encoder makes the keyframe that is asked for of some frame that it already holds.
  int early_frames = 0;
};

/// The best first. For each codec, the last is the one in software.
const std::vector<EncoderType>& encoder_types();

}  // namespace edgepipe
