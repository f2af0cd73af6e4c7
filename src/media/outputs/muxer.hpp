#pragma once

#include <atomic>
#include <memory>

#include "base/pending_file.hpp"
#include "base/time.hpp"
#include "graph/endpoints.hpp"
#include "media/outputs/sender.hpp"

namespace edgepipe {

gst::Factory muxer_of(OutputKind kind);

/// The end of a chain of compressed video: a container, and its file.
class Muxer {
 public:
  /// The caller starts the sender. With `survives_kill`, the file plays wherever it is cut off.
  Muxer(gst::Sender& sender, OutputKind kind, PendingFile& file, bool survives_kill);

  GstElement* element() const { return element_; }

  /// For MP4, before the sender starts: keeps times to 0.05 ms, and a constant rate's exactly.
  void use_fine_times(Fraction frame_rate);

  /// Call it for each frame. It gives the file its name once that plays, and from then on has the
  /// kernel write it out as it grows: by itself, that would wait half a minute.
  void secure();

 private:
  PendingFile& file_;
  GstElement* element_;
  std::shared_ptr<std::atomic<bool>> has_video_ = std::make_shared<std::atomic<bool>>(false);
  bool had_video_ = false;
  Clock::time_point next_write_back_;
};

}  // namespace edgepipe
