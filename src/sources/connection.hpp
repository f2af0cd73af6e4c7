#pragma once

#include <variant>

#include "sources/decoding/decoder_choice.hpp"
#include "sources/source_queue.hpp"

namespace edgepipe {

/// One attempt at a source's first frame. After a failure, its elements are gone.
std::variant<std::unique_ptr<Source>, SourceFailure> try_connection(
    const SourceSpec& spec, const MediaContext& context, std::shared_ptr<DecoderChoice> decoders,
    bool uses_fallback, const std::stop_token& stop);

}  // namespace edgepipe
