#include "graph/streams.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace edgepipe {

void check_streams(const Graph& graph) {
  for (const SourceSpec& stream : graph.sources) {
    if (stream.stream_of.empty()) continue;
    const SourceSpec* main = find_named(graph.sources, stream.stream_of);
    if (main == nullptr || !main->stream_of.empty()) {
      throw UsageError(stream.origin,
                       fmt::format("the 'stream_of' of '{}' must name the source that is its "
                                   "camera's main stream, and has no 'stream_of' itself",
                                   stream.name));
    }
    if (main->privacy.empty() == stream.privacy.empty()) continue;
    const auto [with, without] =
        stream.privacy.empty() ? std::pair(main, &stream) : std::pair(&stream, main);
    throw UsageError(with->origin,
                     fmt::format("'{}' is the same camera as '{}', and would show what its "
                                 "'privacy' hides; give both that key in the file",
                                 without->name, with->name));
  }
}

}  // namespace edgepipe
