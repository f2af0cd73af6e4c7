#include "media/sources/frame_maker.hpp"

#include "media/files/container.hpp"
#include "media/gst/times.hpp"

namespace edgepipe {
namespace {

/// Whether the matrix differs only because it was guessed from another size.
bool is_guessed_anew(const VideoFormat& before, const VideoFormat& now) {
  return before.matrix == customary_matrix(before.height) &&
         now.matrix == customary_matrix(now.height) && before.primaries == VideoFormat::kUntagged &&
         now.primaries == VideoFormat::kUntagged;
}

}  // namespace

std::optional<Fraction> forced_rate_of(const SourceSpec& spec, const Feed& feed) {
  return spec.forced_rate().numerator > 0 ? spec.forced_rate() : feed.forced_rate();
}

Frame FrameMaker::make(Intake::Picture picture, GstSample* sample, const Feed& feed) {
  latest_ = format_for(picture.format, feed);
  if (!first_) first_ = latest_;

  const GstBuffer* buffer = gst_sample_get_buffer(sample);
  const Container* container = feed.container();
  const std::optional stamp =
      container != nullptr ? container->time_of(sample) : gst::valid(buffer->pts);
  if (container != nullptr && container->only_counts_frames) clock_.never_hurry();
  FrameTime time = forced_rate_of(spec_, feed)
                       ? clock_.next({}, {}, latest_.frame_rate)
                       : clock_.next(stamp, gst::valid(buffer->duration), latest_.frame_rate);
  time.fields = picture.fields;
  return {latest_, std::move(picture.planes), time};
}

VideoFormat FrameMaker::format_for(VideoFormat format, const Feed& feed) const {
  const Arguments& options = spec_.options;
  // Once a stream has had interlaced frames, the plan is kept ready for more.
  format.is_interlaced = (format.is_interlaced || latest_.is_interlaced) &&
                         options.find<bool>("deinterlace").value_or(true);
  if (first_) {
    format.frame_rate = first_->frame_rate;
    format.orientation = first_->orientation;
    if (spec_.kind == SourceKind::file && is_yuv(first_->pixels) &&
        is_guessed_anew(*first_, format))
      format.matrix = first_->matrix;
  } else {
    format.frame_rate = forced_rate_of(spec_, feed).value_or(format.frame_rate);
    if (options.find<bool>("auto_rotate").value_or(false))
      format.orientation = feed.orientation().value_or(Orientation{});
  }
  if (is_yuv(format.pixels)) {
    format.matrix = options.find<ColorMatrix>("matrix").value_or(format.matrix);
    format.range = options.find<ColorRange>("range").value_or(format.range);
  }
  return format;
}

}  // namespace edgepipe
