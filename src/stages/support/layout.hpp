#pragma once

#include <string_view>

#include "keys/parameter.hpp"
#include "stages/support/filter.hpp"
#include "stages/support/lettering.hpp"
#include "stages/support/stage.hpp"

/// Scaling, cutting and placing whole pictures, which must be gray, nv12 or rgba. Each returns the
/// picture itself where there is nothing to do.
namespace edgepipe {

enum class Scaling { bilinear, area };

/// What becomes of a picture whose shape is not that of its room.
enum class Fit { stretch, letterbox, crop };

template <>
inline constexpr std::array<std::string_view, 2> kNames<Scaling>{"bilinear", "area"};
template <>
inline constexpr std::array<std::string_view, 3> kNames<Fit>{"stretch", "letterbox", "crop"};

VideoFormat with_size(VideoFormat format, int width, int height);

/// The mean of what each pixel of the target covers.
Filter area_means();

Picture scaled(Recipe& recipe, const Picture& picture, int width, int height, Scaling method);

/// Any picture, brought to this size and format; by area below half size.
Picture conformed(Recipe& recipe, const Picture& picture, const VideoFormat& format);

/// With an odd `x` or `y`, nv12's chroma moves by one pixel.
Picture cropped(Recipe& recipe, const Picture& picture, const Rectangle& area);

/// Repeats its last column and row up to this size.
Picture padded(Recipe& recipe, const Picture& picture, int width, int height);

struct Fitting {
  Rectangle taken;   ///< Of the picture.
  Rectangle placed;  ///< In the room.
};

/// The format of a picture that has been fitted from another, with its `original` moved along.
VideoFormat after_fitting(VideoFormat format, const VideoFormat& from, const Fitting& fitting);

/// Centres it at even coordinates. `widening` is how much wider its pixels are than the room's.
Fitting fit_into(const VideoFormat& picture, const Rectangle& room, Fit fit, double widening = 1);

/// An area of a canvas: a picture of that size and the canvas's format, or else a colour.
struct Layer {
  Rectangle area;  ///< At even coordinates.
  BufferIds planes = {};
  Color::Rgb color = {};
  std::vector<Caption> captions = {};  ///< Placed on the canvas.
};

/// What stands for a dead camera.
Layer no_signal(Recipe& recipe, const VideoFormat& canvas, const Rectangle& area,
                const std::string& name);

/// Its own picture in any format, or that for a dead camera.
Picture picture_or_no_signal(Recipe& recipe, const Input& input);

/// Paints the layers in their order.
Picture composed(Recipe& recipe, const VideoFormat& canvas, const Color::Rgb& background,
                 std::vector<Layer> layers);

}  // namespace edgepipe
