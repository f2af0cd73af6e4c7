#include "graph/unseen.hpp"

#include <exception>

#include "base/text.hpp"

namespace edgepipe {
namespace {

VideoFormat format_at(const SourceSpec& source, const PlaneShape& size) {
  const Arguments& asked = source.options;
  VideoFormat format{
      .width = asked.find<int>("width").value_or(std::min(size.width, kMaxPictureSide)),
      .height = asked.find<int>("height").value_or(std::min(size.height, kMaxPictureSide))};
  format.matrix = asked.find<ColorMatrix>("matrix").value_or(customary_matrix(format.height));
  format.range = asked.find<ColorRange>("range").value_or(ColorRange::limited);
  return format;
}

Plan plan_source(const Graph& graph, const SourceSpec& source, MemoryMode mode) {
  std::exception_ptr first_refusal;
  std::vector<PlaneShape> sizes{{1920, 1080}, {640, 480}, {3840, 2160}};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    try {
      return make_plan(graph, source.name, format_at(source, sizes[i]), mode);
    } catch (const UsageError& error) {
      if (!first_refusal) first_refusal = std::current_exception();
      const auto* refusal = dynamic_cast<const StageRefusal*>(&error);
      if (refusal == nullptr || refusal->better_size.width == 0) continue;
      if (std::ranges::find(sizes, refusal->better_size) == sizes.end())
        sizes.push_back(refusal->better_size);
    }
  }
  std::rethrow_exception(first_refusal);
}

Plan plan_junction(const Graph& graph, const StageSpec& junction, MemoryMode mode,
                   const Plans& upstream) {
  std::vector<Part> parts;
  for (const OutputSpec& inlet : graph.inlets) {
    if (inlet.location != junction.name) continue;
    const Plan& feeding = *upstream.at(graph.head_of(inlet.input));
    parts.push_back({inlet.input, true, find_named(feeding.outputs, inlet.name)->picture.format});
  }
  return make_plan(graph, junction, parts, mode);
}

}  // namespace

Plans plan_unseen(const Graph& graph, MemoryMode mode, Plans plans) {
  for (const std::string& head : graph.heads()) {
    if (plans.contains(head)) continue;
    const SourceSpec* source = find_named(graph.sources, head);
    plans[head] = std::make_shared<Plan>(
        source != nullptr ? plan_source(graph, *source, mode)
                          : plan_junction(graph, *find_named(graph.stages, head), mode, plans));
  }
  return plans;
}

}  // namespace edgepipe
