#pragma once

#include <string>

namespace edgepipe {

inline constexpr int kTinyModelCells = 4;

/// An ONNX file in the layout of YOLOv8. It gives a box for each of 4x4 cells, whose score is the
/// cell's brightness.
std::string tiny_model();

}  // namespace edgepipe
