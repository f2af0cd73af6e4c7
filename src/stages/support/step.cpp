#include "stages/support/step.hpp"

#include "kernels/composition/copy.hpp"
#include "kernels/tones/histogram.hpp"
#include "stages/support/filter.hpp"

namespace edgepipe {
namespace {

void queue(const Launcher& launcher, const Launch& launch) { launcher(launch); }

void queue(const Filtering& filtering, const Launch& launch) {
  FilterLaunch whole{launch.stream};
  for (const Filtering::Places& places : filtering.planes) {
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
  filtering.filter->run(whole);
}

void queue(const Counting& /*counting*/, const Launch& launch) {
  kernels::histogram(launch.stream, launch.in[0], launch.out_as<kernels::Histogram>(0));
}

void queue(const Cropping& cropping, const Launch& launch) {
  kernels::copy_in_strips(launch.stream, part_under(launch.in[0], cropping.area), launch.out[0]);
}

}  // namespace

void Step::run(const Launch& launch) const {
  std::visit([&](const auto& kind) { queue(kind, launch); }, work);
}

Launcher for_each_plane(PlaneKernel kernel) {
  return [kernel = std::move(kernel)](const Launch& launch) {
    for (std::size_t i = 0; i < launch.out.size(); ++i)
      kernel(launch.stream, launch.in[i], launch.out[i]);
  };
}

}  // namespace edgepipe
