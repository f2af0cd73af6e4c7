#pragma once

#include <vector>

#include "media/encoder.hpp"
#include "media/gst_pipeline.hpp"

namespace edgepipe {

struct EncoderType {
  gst::Factory factory;
  VideoCodec codec;
  bool is_hardware;
  EncoderNeeds needs;

  /// Throws if the element has no way to follow the settings.
  void (*configure)(GstElement*, const EncoderSettings&);
};

/// The best first. For each codec, the last is the one in software.
const std::vector<EncoderType>& encoder_types();

}  // namespace edgepipe
