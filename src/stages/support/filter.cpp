#include "stages/support/filter.hpp"

#include "base/text.hpp"
#include "kernels/tones/lookup.hpp"

namespace edgepipe {
namespace {

const std::shared_ptr<const Filter>& lookup_filter() {
  static const auto kLookup = std::make_shared<const Filter>(
      Filter{[](const FilterLaunch& launch) { kernels::lookup(launch.stream, launch.jobs); }});
  return kLookup;
}

}  // namespace

bool Filtering::is_lookup() const { return filter == lookup_filter(); }

BufferIds add_filter(Recipe& recipe, const std::string& operation, const BufferIds& sources,
                     const std::vector<PlaneShape>& shapes, Filter filter,
                     const BuffersFor& buffers_for) {
  const auto shared = std::make_shared<const Filter>(std::move(filter));
  BufferIds targets;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const FilterBuffers buffers = buffers_for ? buffers_for(i) : FilterBuffers{};
    BufferIds writes{recipe.add_plane(shapes[i])};
    for (const PlaneShape& shape : buffers.kept)
      writes.push_back(recipe.add_plane(shape, BufferRole::kept));
    targets.push_back(writes.front());
    recipe.add_step({operation, shared->access, joined({sources[i]}, buffers.extras), writes,
                     Filtering{shared}});
  }
  return targets;
}

Picture filtered(Recipe& recipe, const std::string& operation, const Picture& source,
                 const VideoFormat& format, Filter filter, const BuffersFor& buffers_for) {
  return {format, add_filter(recipe, operation, source.planes, plane_shapes(format),
                             std::move(filter), buffers_for)};
}

Step lookup_step(std::string operation, BufferId source, BufferId table, BufferId target) {
  return {std::move(operation),
          Access::stream,
          {source, table},
          {target},
          Filtering{lookup_filter(), {{.after = 1}}}};
}

}  // namespace edgepipe
