#include "stages/support/recipe.hpp"

#include <algorithm>

namespace edgepipe {

BufferId Recipe::add_plane(const PlaneShape& shape, BufferRole role) {
  buffers_.push_back({shape, role, {}});
  return buffers_.size() - 1;
}

Picture Recipe::add_picture(const VideoFormat& format, BufferRole role) {
  Picture picture{format, {}};
  for (const PlaneShape& shape : plane_shapes(format)) {
    picture.planes.push_back(add_plane(shape, role));
  }
  return picture;
}

BufferId Recipe::add_constant(const PlaneShape& shape, std::vector<std::uint8_t> contents) {
  buffers_.push_back({shape, BufferRole::constant,
                      std::make_shared<const std::vector<std::uint8_t>>(std::move(contents))});
  return buffers_.size() - 1;
}

BufferId Recipe::add_shared_constant(const SharedBytes& contents) {
  const BufferId id = std::ranges::find(buffers_, contents, &Buffer::contents) - buffers_.begin();
  if (id == buffers_.size())
    buffers_.push_back({{static_cast<int>(contents->size()), 1}, BufferRole::constant, contents});
  return id;
}

void Recipe::add_step(Step step) {
  step.owner = owner_;
  steps_.push_back(std::move(step));
}

Picture Recipe::convert_once(const Picture& from, const VideoFormat& to,
                             const std::function<Picture()>& make) {
  for (const Conversion& conversion : conversions_) {
    if (conversion.from == from && conversion.to.format == to) return conversion.to;
  }
  Picture made = make();
  conversions_.push_back({from, made});
  return made;
}

}  // namespace edgepipe
