#pragma once

#include <memory>
#include <string>

#include "base/frame.hpp"
#include "base/pending_file.hpp"
#include "graph/endpoints.hpp"

namespace edgepipe {

/// Takes frames or records, in order, from one thread. It keeps the planes, never a copy of them.
class Output {
 public:
  virtual ~Output() = default;

  /// "H.264 (x264enc)"
  virtual std::string encoder() const = 0;

  /// Waits while the encoder is behind. Throws once the output has failed.
  virtual void write(const Product& product) = 0;

  /// Waits until everything is encoded and written. Throws if it was not.
  virtual void finish() = 0;
};

/// `format` is what the plan gives this output. `file` must outlive it, and is null for null://.
std::unique_ptr<Output> open_output(OutputKind kind, const VideoFormat& format, PendingFile* file);

}  // namespace edgepipe
