#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <variant>

#include "sources/decoding/decoder_choice.hpp"
#include "sources/source.hpp"

namespace edgepipe {

struct SourceFailure {
  std::string cause;        ///< In the words of whatever failed.
  std::string explanation;  ///< What that means, if the source is to blame.
  bool is_of_network = false;
  bool had_started = false;          ///< Whether its elements had been built.
  bool borrowed_our_memory = false;  ///< As `Feed::borrows_our_memory`.
  bool may_work_over_udp = false;    ///< Likewise.
};

/// One attempt at a source's first frame. After a failure, its elements are gone.
std::variant<std::unique_ptr<Source>, SourceFailure> try_source(
    const SourceSpec& spec, const MediaContext& context, std::shared_ptr<DecoderChoice> decoders,
    bool may_borrow_our_memory, const std::stop_token& stop);

}  // namespace edgepipe
