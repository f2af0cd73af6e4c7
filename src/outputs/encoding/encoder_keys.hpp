#pragma once

#include <optional>
#include <vector>

#include "base/document.hpp"
#include "keys/parameter.hpp"
#include "media/codec.hpp"

namespace edgepipe {

/// What an output asks of its encoder. Outputs of one picture that ask the same share one.
struct EncoderKeys {
  VideoCodec codec;
  CodecChoice choice;
  std::optional<int> quality;
  std::optional<double> bits_per_second;
  std::optional<double> keyframe_seconds;
  std::optional<double> usual_keyframe_seconds = {};  ///< In place of the encoder's own default.
  bool copies = false;  ///< If so, it has no encoder, and the rest means nothing.

  bool operator==(const EncoderKeys&) const = default;
};

/// For every output that takes packets.
std::vector<Parameter> encoder_parameters();
EncoderKeys read_encoder_keys(const Arguments& arguments, const Node& entry);

}  // namespace edgepipe
