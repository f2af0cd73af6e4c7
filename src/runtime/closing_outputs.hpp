#pragma once

#include <memory>
#include <vector>

#include "outputs/output.hpp"
#include "runtime/lane_input.hpp"

namespace edgepipe {

/// Outputs, encoders and links that get no more frames. A copy stands for the same ones.
struct ClosingOutputs {
  struct Entry {
    std::shared_ptr<Output> output;   ///< Null for an encoder alone.
    std::shared_ptr<Output> encoder;  ///< If that ends too. It has to give its last packets first.
    bool takes_live_events = false;   ///< If so, it is still owed their ends after a failure.

    bool close() const { return (!encoder || encoder->close()) && (!output || output->close()); }
  };

  /// Has all begin to finish, and lets go of those that have. Returns whether none is left.
  bool close();

  /// Waits for all, none of which holds up another. Throws what went wrong.
  void finish() const;

  /// Ends the waits of all but those that take live events.
  void abort() const;

  std::vector<Entry> entries;
  std::vector<FrameLink> links;
};

}  // namespace edgepipe
