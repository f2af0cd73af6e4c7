#pragma once

#include <memory>
#include <vector>

#include "outputs/encoding/encoder.hpp"
#include "outputs/encoding/packet_link.hpp"

namespace edgepipe {

using PacketTakers = std::vector<std::shared_ptr<PacketTaker>>;

/// A frame, with the encoder and the outputs that it was planned for. So after a reload, no output
/// gets a picture of another graph than its own.
struct EncoderInput {
  Frame frame;
  std::shared_ptr<Encoder> encoder;
  std::shared_ptr<const PacketTakers> links;
};

/// Makes packets of frames, once for all their outputs.
using EncoderNode = Sink<EncoderInput>;

/// Its errors have the context's label.
std::unique_ptr<EncoderNode> open_encoder_node(const OutputContext& context);

}  // namespace edgepipe
