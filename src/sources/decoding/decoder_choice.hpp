#pragma once

#include <mutex>
#include <string>
#include <vector>

#include <gst/gst.h>

#include "sources/source_spec.hpp"

namespace edgepipe {

inline constexpr const char* kNoHardwareDecoder =
    "no hardware decoder here takes it; remove 'decoder: hardware'";

bool is_hardware(GstElementFactory* decoder);
bool gives_nvmm(GstElementFactory* decoder);

/// Which decoders a source may use, over all attempts to open it. The trial of a hardware decoder
/// is the source's own first frame. Safe to use from several threads.
class DecoderChoice {
 public:
  explicit DecoderChoice(const SourceSpec& source);

  /// Whether decodebin may try this decoder on this stream.
  bool admits(GstElementFactory* decoder, const GstCaps* stream);

  /// Whether it admits any decoder in hardware.
  bool has_hardware_for(const GstCaps* stream);

  /// decodebin is trying this one, and so has given up any before it.
  void begin_trial(GstElementFactory* decoder);

  /// Throws if the decoder on trial may not give libav's pixels for the video that it has found.
  void check_result(const GstCaps* video) const;

  /// The hardware decoder on trial; empty if there is none.
  std::string hardware_on_trial() const;

  /// Rules out the hardware decoder on trial. Returns false if there is none.
  bool fail_trial(const std::string& cause);

  /// Why decoders were ruled out; empty if none was.
  std::string failures() const;

 private:
  void rule_out(const std::string& decoder, const std::string& cause);

  CodecChoice allowed_;
  bool exact_only_;  ///< A camera's MJPEG may be decoded in hardware, on request.
  bool deinterlaces_file_;
  mutable std::mutex mutex_;
  std::string hardware_on_trial_;
  std::vector<std::string> ruled_out_;
  std::vector<std::string> failures_;
};

}  // namespace edgepipe
