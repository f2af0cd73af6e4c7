#pragma once

#include "kernels/jobs.hpp"
#include "stages/support/recipe.hpp"

/// Steps that make a plane from a plane. The optimiser can fold others into them.
namespace edgepipe {

/// What a filter is given for one frame.
struct FilterLaunch {
  kernels::Stream stream;
  kernels::PlaneJobs jobs = {};
  kernels::PerPlane<std::span<const ConstPlane>> extras = {};  ///< What is read after the source.
  kernels::PerPlane<std::span<const Plane>> kept = {};  ///< What is written after the target.

  /// Empty for a plane that is not in this launch.
  kernels::PerPlane<ConstPlane> first_extras() const {
    const auto first = [](std::span<const ConstPlane> planes) {
      return planes.empty() ? ConstPlane{} : planes.front();
    };
    return {first(extras.main), first(extras.chroma)};
  }

  template <typename Data>
  kernels::PerPlane<const Data*> extra_as() const {
    const auto [main, chroma] = first_extras();
    return {reinterpret_cast<const Data*>(main.data), reinterpret_cast<const Data*>(chroma.data)};
  }
};

/// A kernel that makes a plane from a plane, and takes `kernels::PlaneJobs`.
struct Filter {
  std::function<void(const FilterLaunch&)> run;
  bool is_stencil = false;  ///< Whether it can fold a table before it too.
  Access access = Access::gather;
};

/// What a filter needs for one plane, besides its source and target.
struct FilterBuffers {
  BufferIds extras = {};
  std::vector<PlaneShape> kept = {};
};

using BuffersFor = std::function<FilterBuffers(std::size_t plane)>;

/// Adds a step for each source, and returns the planes that they make, which have these shapes.
BufferIds add_filter(Recipe& recipe, const std::string& operation, const BufferIds& sources,
                     const std::vector<PlaneShape>& shapes, Filter filter,
                     const BuffersFor& buffers_for = {});

/// The same for a picture of gray, nv12 or rgba.
Picture filtered(Recipe& recipe, const std::string& operation, const Picture& source,
                 const VideoFormat& format, Filter filter, const BuffersFor& buffers_for = {});

/// A filter for a stencil kernel that takes a stream, the jobs, and then these settings.
template <typename Kernel, typename... Settings>
Filter stencil(Kernel kernel, const Settings&... settings) {
  return {[=](const FilterLaunch& launch) { kernel(launch.stream, launch.jobs, settings...); },
          /*is_stencil=*/true};
}

Step lookup_step(std::string operation, BufferId source, BufferId table, BufferId target);

}  // namespace edgepipe
