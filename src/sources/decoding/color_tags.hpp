#pragma once

#include <mutex>

#include "sources/decoding/frame_importer.hpp"

namespace edgepipe {

/// Gathers a stream's colour tags on its way to the decoder. It must outlive the streaming.
class ColorTags {
 public:
  /// A parser keeps the container's tags if it is given any, and qtdemux (as of 1.22) calls
  /// full-range video limited. So they are held back, for what the bitstream leaves unsaid.
  void hold_back_from(GstElement* parser);

  /// Hardware decoders pass on the parser's tags at best, and that (as of 1.22) leaves out the
  /// range of a stream which does not name its primaries, as many cameras' streams do not.
  void read_before(GstElement* hardware_decoder, bool needs_range);

  StreamTags found() const;

 private:
  mutable std::mutex mutex_;
  GstVideoColorimetry of_container_{};
  GstVideoColorimetry of_bitstream_{};  ///< Only if the decoder is hardware.
};

}  // namespace edgepipe
