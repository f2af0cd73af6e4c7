#include "media/nvmm/surface.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "kernels/composition/copy.hpp"
#include "media/nvmm/library.hpp"

namespace edgepipe::nvmm {
namespace {

struct Label {
  Color color;
  ColorMatrix matrix;
  ColorRange range;
};

constexpr std::array<Label, 5> kLabels{{
    {Color::nv12_601, ColorMatrix::bt601, ColorRange::limited},
    {Color::nv12_601_full, ColorMatrix::bt601, ColorRange::full},
    {Color::nv12_709, ColorMatrix::bt709, ColorRange::limited},
    {Color::nv12_709_full, ColorMatrix::bt709, ColorRange::full},
    {Color::nv12_2020, ColorMatrix::bt2020, ColorRange::limited},
}};

/// Gives the CPU the surface's planes for a scope.
class Mapping {
 public:
  Mapping(Surface& surface, MapFor use) : surface_(surface) {
    library().map(&surface, 0, kAllPlanes, use);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { unmap_.unchecked(&surface_, 0, kAllPlanes); }

  std::vector<Plane> planes() const {
    const PerPlane<std::uint8_t*>& mapped = surface_.pictures->mapped;
    return planes_at(surface_, {mapped.begin(), mapped.end()});
  }

 private:
  Surface& surface_;
  decltype(Library::unmap) unmap_ = library().unmap;
};

}  // namespace

std::shared_ptr<Surface> create_surface(const VideoFormat& format) {
  const auto* label = std::ranges::find_if(kLabels, [&](const Label& known) {
    return known.matrix == format.matrix && known.range == format.range;
  });
  if (label == kLabels.end()) {
    throw Error(fmt::format("a surface cannot be labelled {} {}", name_of(format.matrix),
                            name_of(format.range)));
  }
  CreateParameters parameters;
  parameters.width = format.width;
  parameters.height = format.height;
  parameters.color = label->color;
  Surface* created = nullptr;
  library().create(&created, 1, &parameters);
  const std::shared_ptr<Surface> surface(
      created, [destroy = library().destroy](Surface* own) { destroy.unchecked(own); });
  surface->filled = 1;
  format_of(*surface, format);
  return surface;
}

VideoFormat format_of(const Surface& surface, VideoFormat stated) {
  if (surface.batch_size != 1 || surface.pictures == nullptr) {
    throw Error("its NVMM buffers do not hold one picture each");
  }
  if (surface.memory != MemoryType::surface_array &&
      surface.memory != MemoryType::platform_default) {
    throw Error(fmt::format("its surfaces are in NVMM memory of type {}, which an Orin's are not",
                            static_cast<int>(surface.memory)));
  }
  const Picture& picture = *surface.pictures;
  const auto* label = std::ranges::find(kLabels, picture.color, &Label::color);
  if (label == kLabels.end() || picture.plane_count != 2) {
    throw Error(fmt::format("its surfaces have colour format {}, which is not 8-bit NV12",
                            static_cast<int>(picture.color)));
  }
  if (picture.layout != Layout::rows) throw Error("its surfaces are in blocks, not in rows");
  if (std::cmp_not_equal(picture.width, stated.width) ||
      std::cmp_not_equal(picture.height, stated.height)) {
    throw Error(fmt::format("its surfaces are {}x{}, not {}x{}", picture.width, picture.height,
                            stated.width, stated.height));
  }
  stated.matrix = label->matrix;
  stated.range = label->range;
  return stated;
}

std::vector<Plane> planes_at(const Surface& surface, const std::vector<std::uint8_t*>& addresses) {
  const Picture& picture = *surface.pictures;
  std::vector<Plane> planes;
  for (const PlaneShape& shape : plane_shapes({.width = static_cast<int>(picture.width),
                                               .height = static_cast<int>(picture.height)})) {
    const std::size_t i = planes.size();
    const auto pitch = static_cast<int>(picture.pitches.at(i));
    if (i >= addresses.size() || addresses[i] == nullptr || pitch < shape.row_samples()) {
      throw Error(fmt::format("plane {} of a surface is not mapped whole", i));
    }
    planes.push_back({shape, addresses[i], pitch});
  }
  return planes;
}

void copy_from_surface(Surface& surface, const std::vector<Plane>& target) {
  const Mapping mapping(surface, MapFor::reading);
  library().sync_for_cpu(&surface, 0, kAllPlanes);
  const std::vector<Plane> source = mapping.planes();
  for (std::size_t i = 0; i < source.size(); ++i) kernels::copy({}, source[i], target[i]);
}

void copy_to_surface(const std::vector<SharedPlane>& source, Surface& surface) {
  const Mapping mapping(surface, MapFor::writing);
  const std::vector<Plane> target = mapping.planes();
  for (std::size_t i = 0; i < target.size(); ++i) kernels::copy({}, source[i].view, target[i]);
  library().sync_for_device(&surface, 0, kAllPlanes);
}

}  // namespace edgepipe::nvmm
