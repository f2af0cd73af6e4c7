#include "sources/decoding/frame_maker.hpp"

#include "sources/decoding/sensor.hpp"

namespace edgepipe {
namespace {

/// Whether the matrix differs only because it was guessed from another size.
bool is_guessed_anew(const VideoFormat& before, const VideoFormat& now) {
  return before.matrix == customary_matrix(before.height) &&
         now.matrix == customary_matrix(now.height) && before.primaries == VideoFormat::kUntagged &&
         now.primaries == VideoFormat::kUntagged;
}

/// By views, so that no pixel moves.
void crop(FrameImporter::Picture& picture, const Rectangle& area) {
  VideoFormat& format = picture.format;
  if (area.x + area.width > format.width || area.y + area.height > format.height) return;
  const PlaneShape whole{format.width, format.height};
  format.width = area.width;
  format.height = area.height;
  for (std::size_t i = 0; const PlaneShape& shape : plane_shapes(format)) {
    ConstPlane& view = picture.planes.at(i++).view;
    const int x = area.x / divide_up(whole.width, view.width);
    const int y = area.y / divide_up(whole.height, view.height);
    view = {shape, view.row(y) + static_cast<std::ptrdiff_t>(x) * view.channels, view.stride};
  }
}

}  // namespace

Frame FrameMaker::make(FrameImporter::Picture picture, const FrameMetadata& metadata,
                       std::optional<Fraction> forced_rate) {
  if (metadata.pixel_aspect.numerator > 0 && metadata.pixel_aspect.denominator > 0)
    picture.format.pixel_aspect = metadata.pixel_aspect;
  if (const std::optional<VideoFormat>& raw = metadata.raw) {
    picture.format.pixels = raw->pixels;
    picture.format.width = raw->width;
    picture.format.sensor = raw->sensor;
    ConstPlane& view = picture.planes.at(0).view;
    view = {plane_shapes(picture.format)[0], view.data, view.stride};
  }
  picture.format.sensor = sensor_of(picture.format, spec_);
  if (metadata.crop && !picture.planes.empty()) crop(picture, *metadata.crop);
  picture.format.orientation = metadata.orientation;
  latest_ = format_for(picture.format, forced_rate);
  if (!first_) first_ = latest_;

  FrameTime time = forced_rate ? clock_.next({}, {}, latest_.frame_rate)
                               : clock_.next(metadata.time, metadata.duration, latest_.frame_rate);
  time.fields = picture.fields;
  time.stamp = metadata.time.value_or(time.start);
  return {latest_, std::move(picture.planes), time};
}

VideoFormat FrameMaker::format_for(VideoFormat format, std::optional<Fraction> forced_rate) const {
  // Once a stream has had interlaced frames, the plan is kept ready for more.
  format.is_interlaced = (format.is_interlaced || latest_.is_interlaced) && spec_.deinterlace;
  if (first_) {
    format.frame_rate = first_->frame_rate;
    if (spec_.is_file() && is_yuv(first_->pixels) && is_guessed_anew(*first_, format))
      format.matrix = first_->matrix;
  } else {
    format.frame_rate = forced_rate.value_or(format.frame_rate);
  }
  if (is_yuv(format.pixels)) {
    format.matrix = spec_.matrix.value_or(format.matrix);
    format.range = spec_.range.value_or(format.range);
  }
  return format;
}

}  // namespace edgepipe
