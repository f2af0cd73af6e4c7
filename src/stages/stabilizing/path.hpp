#pragma once

#include <span>

#include "stages/support/stage.hpp"

namespace edgepipe {

/// Where the points of a steady camera's picture are in the frame at this time. `steps` has each
/// frame's `Movement` to the one before, in order. A pan at an even speed needs no correction.
Movement correction_at(Duration now, std::span<const Result> steps, const Timing::Window& window);

/// As much of it as keeps the zoomed picture's corners within the frame, and then that zoom.
Movement zoomed_within(const Movement& correction, double zoom, double width, double height);

}  // namespace edgepipe
