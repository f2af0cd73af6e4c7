#include "service/drawn_masks.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "graph/masks.hpp"

namespace edgepipe {
namespace {

/// Of a source's or stage's picture. A label leaves out most of a description, and what names a
/// stream of some schemes. A short digest tells two apart without giving a password away.
std::string camera_of(const Graph& graph, const std::string& name) {
  const SourceSpec& source = *find_named(graph.sources, *graph.sources_of(name).begin());
  if (source.identity.empty()) return source.label();
  return fmt::format("{} {:04x}", source.label(), Digest().add(source.identity).value() & 0xffff);
}

bool fits(const DrawnMask& mask, const Graph& graph) {
  return !mask.key.empty() && mask_key(graph, mask.name) == mask.key;
}

}  // namespace

std::vector<DrawnMask> drawn_masks(const PipelineSpec& pipeline,
                                   const std::vector<PipelineSpec>& all) {
  const Graph& graph = *pipeline.graph;
  std::vector<DrawnMask> masks;
  for (const std::string& name : names_of(graph.sources, graph.stages)) {
    const Polygons on_disk = mask_polygons(*pipeline.on_disk, name);
    Polygons drawn = mask_polygons(graph, name);
    std::erase_if(drawn, [&](const Rows& one) { return std::ranges::count(on_disk, one) > 0; });
    if (drawn.empty()) continue;
    DrawnMask mask{name, mask_key(graph, name), camera_of(graph, name), {}, drawn};
    for (const PipelineSpec& other : all) {
      for (const std::string& source : names_of(other.on_disk->sources)) {
        const bool is_own = other.name == pipeline.name && graph.sources_of(name).contains(source);
        if (!is_own && camera_of(*other.on_disk, source) == mask.camera)
          mask.beside.push_back(other.name + '/' + source);
      }
    }
    masks.push_back(std::move(mask));
  }
  return masks;
}

std::vector<MaskPlace> places_for(const DrawnMask& mask, PipelineSpec* owner,
                                  std::vector<PipelineSpec>& all) {
  const auto is_at_home = [&](const PipelineSpec& pipeline) {
    return fits(mask, *pipeline.on_disk) && camera_of(*pipeline.on_disk, mask.name) == mask.camera;
  };
  if (owner != nullptr && is_at_home(*owner)) return {{owner, mask.name}};

  std::vector<MaskPlace> places;
  for (PipelineSpec& pipeline : all) {
    for (const std::string& source : names_of(pipeline.on_disk->sources)) {
      if (camera_of(*pipeline.on_disk, source) != mask.camera ||
          contains(mask.beside, pipeline.name + '/' + source))
        continue;
      const std::string stage = is_at_home(pipeline) ? mask.name : "";
      places.push_back({&pipeline, mask.key == "privacy" ? source : stage});
    }
  }
  // Its camera has another address, or is gone.
  if (places.empty() && owner != nullptr)
    places.push_back({owner, fits(mask, *owner->on_disk) ? mask.name : ""});
  return places;
}

}  // namespace edgepipe
