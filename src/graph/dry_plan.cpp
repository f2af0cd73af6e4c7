#include "graph/dry_plan.hpp"

#include <exception>

#include "base/text.hpp"
#include "stages/support/layout.hpp"

namespace edgepipe {
namespace {

bool is_possible(const PlaneShape& size) {
  return size.width > 0 && std::max(size.width, size.height) <= kMaxPictureSide;
}

/// The plan for the first of these sizes that is taken, or of those that refusals suggest.
Plan try_sizes(std::vector<PlaneShape> sizes,
               const std::function<Plan(const PlaneShape&)>& plan_at) {
  std::exception_ptr first_refusal;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    try {
      return plan_at(sizes[i]);
    } catch (const UsageError& error) {
      if (!first_refusal) first_refusal = std::current_exception();
      const auto* refusal = dynamic_cast<const StageRefusal*>(&error);
      if (refusal == nullptr || !is_possible(refusal->better_size)) continue;
      if (std::ranges::find(sizes, refusal->better_size) == sizes.end())
        sizes.push_back(refusal->better_size);
    }
  }
  std::rethrow_exception(first_refusal);
}

Plan plan_source(const Graph& graph, const SourceSpec& source, MemoryMode mode) {
  return try_sizes({{1920, 1080}, {640, 480}, {3840, 2160}}, [&](const PlaneShape& size) {
    return make_plan(graph, source.name, source.likely_format(size), mode);
  });
}

Plan plan_linked(const Graph& graph, const StageSpec& first, MemoryMode mode, const Plans& upstream,
                 bool is_guessed) {
  return try_sizes({{}}, [&](const PlaneShape& size) {
    std::vector<Part> parts;
    for (const LinkSpec& link : first.links) {
      const Plan& feeding = *upstream.at(graph.lane_of(link.name));
      const auto& [format, planes] = find_named(feeding.links, link.name)->picture;
      parts.push_back({link.name, is_guessed && size.width > 0
                                      ? with_size(format, size.width, size.height)
                                      : format});
      for (const BufferId id : planes)
        parts.back().on_device.push_back(feeding.buffers[id].is_on_device());
    }
    return make_plan(graph, first, parts, mode);
  });
}

}  // namespace

Plans dry_plans(const Graph& graph, MemoryMode mode, Plans plans) {
  const bool is_guessed = !std::ranges::all_of(
      graph.sources, [&](const SourceSpec& source) { return plans.contains(source.name); });
  for (const std::string& lane : graph.lanes()) {
    if (plans.contains(lane)) continue;
    const SourceSpec* source = find_named(graph.sources, lane);
    plans[lane] = std::make_shared<Plan>(
        source != nullptr
            ? plan_source(graph, *source, mode)
            : plan_linked(graph, *find_named(graph.stages, lane), mode, plans, is_guessed));
  }
  return plans;
}

}  // namespace edgepipe
