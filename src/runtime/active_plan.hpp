#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/plan.hpp"
#include "outputs/encoding/encoder.hpp"
#include "runtime/executor.hpp"
#include "sources/source.hpp"

namespace edgepipe {

/// What a plan needs to know of a lane's frames.
struct InputFormat {
  VideoFormat format;
  bool in_surface = false;
  bool live = false;
  std::vector<Part> parts = {};  ///< If they come from other lanes. Their planes follow each other.
  bool is_decoded = true;        ///< If not, there is nothing to plan.

  /// For the source's latest frame, which has this format.
  static InputFormat of(const Source& source, const VideoFormat& format) {
    return {format, source.gives_surfaces(), source.is_live()};
  }

  bool operator==(const InputFormat&) const = default;
};

/// A plan for one lane, graph and input format, with the encoders and the memory to run it.
struct ActivePlan {
  /// Plans it, and tries the encoders. It writes nothing. `before` is the one that it replaces, if
  /// any: encoders that still suit are kept, and so is the format, unless all is live.
  ActivePlan(std::shared_ptr<const Graph> whole, const std::string& lane, InputFormat format,
             MemoryMode mode, const MediaContext& context, const ActivePlan* before = nullptr);

  void make_executor(Device& device, const ExecutorOptions& options);

  std::shared_ptr<const Graph> graph;
  InputFormat input;
  Plan plan;
  std::map<std::string, std::shared_ptr<Encoder>> encoders;  ///< By the first of their outputs.
  std::unique_ptr<Executor> executor;
};

}  // namespace edgepipe
