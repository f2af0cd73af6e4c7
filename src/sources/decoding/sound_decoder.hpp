#pragma once

#include <atomic>

#include "sources/source_bin.hpp"

namespace edgepipe {

/// Decodes one track of a camera's sound for its tap. It has a pipeline of its own, so that nothing
/// which goes wrong with the sound costs a frame.
class SoundDecoder {
 public:
  /// Takes the pad's buffers from now on. It must outlive their streaming.
  SoundDecoder(const BinContext& context, GstPad* pad);

 private:
  void take(GstSample* sample) const;
  void on_message(GstMessage* message);

  const SourceSpec& spec_;
  const MediaContext& media_;
  bool is_rtp_;
  std::atomic<bool> has_failed_ = false;
  gst::Pipeline pipeline_{[this](GstMessage* message) { on_message(message); }};
};

}  // namespace edgepipe
