#pragma once

#include "kernels/detection/boxes.hpp"
#include "kernels/detection/tensor.hpp"
#include "stages/detection/model_file.hpp"

namespace edgepipe {

/// A family of models: how its picture is prepared, and what its outputs mean.
enum class Layout { yolov5, yolov8, yolo_end_to_end, yolox, detr, rt_detr, yunet };

template <>
inline constexpr std::array<std::string_view, 7> kNames<Layout>{
    "yolov5", "yolov8", "yolo_end_to_end", "yolox", "detr", "rt_detr", "yunet"};

/// A model's layout, worked out for its shapes.
struct ModelFormat {
  enum class Placing { centered, top_left, stretched };

  /// Where a picture of this format goes in the input.
  Rectangle area_for(const VideoFormat& picture) const;

  /// How many it has; nothing if its outputs do not tell.
  std::optional<int> classes() const;

  Layout layout;
  kernels::TensorFormat input;
  Placing placing = Placing::centered;
  kernels::Decoding decoding = {};
  TensorSpecs outputs = {};    ///< Those that `decoding` reads.
  bool has_duplicates = true;  ///< Whether it gives several boxes for one object.
};

/// Throws `ArgumentError` if the model does not fit the layout, or none is given and its shapes
/// leave a doubt.
ModelFormat format_of(const ModelFile& model, std::optional<Layout> layout);

}  // namespace edgepipe
