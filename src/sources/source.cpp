#include "sources/source.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sources/connection.hpp"
#include "sources/source_type.hpp"

namespace edgepipe {
namespace {

[[noreturn]] void throw_failure(const SourceSpec& spec, const MediaContext& context,
                                const SourceFailure& failure, const DecoderChoice& decoders) {
  const std::optional better =
      failure.had_started ? spec.settings->diagnose(spec, context) : std::nullopt;
  const std::string ruled_out = decoders.failures();
  const std::string message = cannot_read(spec.label(), better.value_or(failure.explanation)) +
                              (ruled_out.empty() ? "" : "; " + ruled_out);
  if (spec.decoder == CodecChoice::hardware) throw NoHardwareCodec(message, ruled_out);
  throw Error(message);
}

}  // namespace

std::unique_ptr<Source> open_source(const SourceSpec& spec, const MediaContext& context,
                                    const std::stop_token& stop) {
  if (spec.is_file()) check_input_file(spec);
  const MediaContext own = context.for_endpoint(spec.label());
  const auto decoders = std::make_shared<DecoderChoice>(spec);
  std::string fallback;
  while (true) {
    auto attempt = try_connection(spec, own, decoders, !fallback.empty(), stop);
    if (auto* source = std::get_if<std::unique_ptr<Source>>(&attempt)) {
      if (const std::string ruled_out = decoders->failures(); !ruled_out.empty())
        own.on_fallback(
            fmt::format("decoding with {}: {}", (*source)->status().decoder, ruled_out));
      if (!fallback.empty()) own.on_fallback(fallback);
      return std::move(*source);
    }
    const SourceFailure& failure = std::get<SourceFailure>(attempt);
    if (stop.stop_requested()) throw Error(cannot_read(spec.label(), failure.cause));
    if (fallback.empty() && !failure.fallback.empty()) {
      fallback = failure.fallback;
      continue;
    }
    // One dropped connection must not leave a camera on the software decoder for months.
    if (failure.is_of_network || !decoders->fail_trial(failure.cause))
      throw_failure(spec, own, failure, *decoders);
  }
}

}  // namespace edgepipe
