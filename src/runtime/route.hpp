#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/plan.hpp"
#include "outputs/encoding/encoder.hpp"
#include "runtime/executor.hpp"
#include "sources/source.hpp"

namespace edgepipe {

/// What a plan needs to know of a source's frames.
struct Supply {
  VideoFormat format;
  bool in_surface = false;
  bool live = false;
  std::vector<Part> parts = {};

  /// For the source's latest frame, which has this format.
  static Supply of(const Source& source, const VideoFormat& format) {
    return {format, source.gives_surfaces(), source.is_live(), source.parts()};
  }

  bool operator==(const Supply&) const = default;
};

/// How one head's frames, of one format, go through one graph.
struct Route {
  std::shared_ptr<const Graph> graph;
  Supply supply;
  Plan plan;
  std::vector<const OutputSpec*> outputs;          ///< In the order of the plan's.
  std::vector<std::shared_ptr<Encoder>> encoders;  ///< Likewise; null for raw outputs.
  std::unique_ptr<Executor> executor;              ///< Null until the route is to be run.

  /// Where kernels draw the frame of an output whose encoder needs surfaces.
  Canvas acquire_surface(std::size_t output) const;
};

/// Plans it, and tries the encoders. It writes nothing. `before` is the route that it replaces, if
/// any: encoders that still suit are kept, and so is the format, unless all is live.
std::shared_ptr<Route> plan_route(std::shared_ptr<const Graph> graph, const std::string& head,
                                  const Supply& supply, MemoryMode mode,
                                  const MediaContext& context, const Route* before = nullptr);

}  // namespace edgepipe
