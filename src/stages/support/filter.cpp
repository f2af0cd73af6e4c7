#include "stages/support/filter.hpp"

#include "base/text.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/tones/histogram.hpp"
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

void Filtering::operator()(const Launch& launch) const {
  FilterLaunch whole{launch.stream};
  for (const Places& places : planes) {
    kernels::Folded folded;
    if (places.before) folded.before = launch.in_as<kernels::LookupTable>(*places.before);
    if (places.after) folded.after = launch.in_as<kernels::LookupTable>(*places.after);
    if (places.counts) {
      folded.counts = launch.out_as<kernels::Histogram>(*places.counts);
      kernels::clear_counts(launch.stream, folded.counts);
    }
    const int channels = launch.out[places.target].channels;
    whole.jobs.of(channels) = {launch.in[places.source], launch.out[places.target], folded};
    whole.extras.of(channels) = launch.in.subspan(places.source + 1);
    whole.kept.of(channels) = launch.out.subspan(places.target + 1);
  }
  filter->run(whole);
}

void Counting::operator()(const Launch& launch) const {
  kernels::histogram(launch.stream, launch.in[0], launch.out_as<kernels::Histogram>(0));
}

void Cropping::operator()(const Launch& launch) const {
  kernels::copy_in_strips(launch.stream, part_under(launch.in[0], area), launch.out[0]);
}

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
                     Filtering{shared}, shared->launches});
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
