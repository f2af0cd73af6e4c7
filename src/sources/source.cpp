#include "sources/source.hpp"

#include <cerrno>

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/gst/pipeline.hpp"
#include "sources/cameras/camera_setup.hpp"
#include "sources/gst_source.hpp"
#include "sources/network/certificate_check.hpp"

namespace edgepipe {
namespace {

[[noreturn]] void throw_failure(const SourceSpec& spec, const MediaContext& context,
                                const SourceFailure& failure, const DecoderChoice& decoders) {
  std::string cause = failure.explanation;
  if (spec.kind == SourceKind::v4l2 && failure.had_started) {
    cause = why_camera_does_not_start(spec, context.camera_control).value_or(cause);
  }
  const std::string ruled_out = decoders.failures();
  const std::string message =
      cannot_read(spec.label(), cause) + (ruled_out.empty() ? "" : "; " + ruled_out);
  if (decoders.allowed() == CodecChoice::hardware) throw NoHardwareCodec(message, ruled_out);
  throw Error(message);
}

}  // namespace

void check_input_file(const SourceSpec& spec) {
  const std::filesystem::path& path = spec.path;
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(cannot_read(spec.label(), cause));
  };
  if (spec.is_sequence && spec.files().empty())
    refuse("no file has such a name, with a number in it");
  if (path == "/dev/stdin" && isatty(STDIN_FILENO) != 0)
    refuse("it is a terminal; pipe Y4M into it");
  if (spec.is_sequence || spec.is_pipe()) return;
  if (access(path.c_str(), R_OK) != 0) refuse(system_message(errno));
  if (std::filesystem::is_directory(path))
    refuse("it is a folder; name a video or a picture, or use 'edgepipe batch'");
  if (!std::filesystem::is_regular_file(path))
    refuse("it is a device or a pipe, not a file; a pipe's name must end in .y4m");
  if (std::filesystem::is_empty(path)) refuse("the file is empty");
}

void preflight(const SourceSpec& source) {
  try {
    if (source.kind == SourceKind::file) check_input_file(source);
    if (source.kind == SourceKind::gst) gst::check_description(source.location, GST_PAD_SRC);
    if (source.options.find<std::string>("ca_file")) const CertificateCheck readable(source);
  } catch (const Error& error) {
    throw UsageError(source.origin, error.what());
  }
}

std::unique_ptr<Source> open_source(const SourceSpec& spec, const MediaContext& context,
                                    const std::stop_token& stop) {
  if (spec.kind == SourceKind::file) check_input_file(spec);
  const MediaContext own = context.for_endpoint(spec.label());
  const auto decoders = std::make_shared<DecoderChoice>(spec);
  std::string borrowing_failure;
  SourceSpec tried = spec;
  while (true) {
    auto attempt = try_source(tried, own, decoders, borrowing_failure.empty(), stop);
    if (const auto* failure = std::get_if<SourceFailure>(&attempt)) {
      if (stop.stop_requested()) throw Error(cannot_read(spec.label(), failure->cause));
      if (failure->may_work_over_udp && tried.options.find<std::string>("transport") == "auto") {
        tried.options.set("transport", std::string("udp"));
        tried.options.set("refused_tcp", true);
        continue;
      }
      // Or one dropped connection would leave a camera on the software decoder for months.
      if (!failure->is_of_network && decoders->fail_trial(failure->cause)) continue;
      if (!failure->borrowed_our_memory) throw_failure(spec, own, *failure, *decoders);
      borrowing_failure = failure->cause;
      continue;
    }
    auto& source = std::get<std::unique_ptr<Source>>(attempt);
    if (const std::string ruled_out = decoders->failures(); !ruled_out.empty()) {
      own.on_fallback(fmt::format("decoding with {}: {}", source->status().decoder, ruled_out));
    }
    if (tried.options != spec.options) own.on_fallback("it does not send over TCP, so UDP is used");
    if (!borrowing_failure.empty()) {
      own.on_fallback("its driver does not write into our buffers: " + borrowing_failure);
    }
    return std::move(source);
  }
}

}  // namespace edgepipe
