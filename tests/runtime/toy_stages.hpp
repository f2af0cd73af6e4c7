#pragma once

#include <functional>

/// Stages that the runtime knows nothing of. Only the tests' own program has them.
///
///   toy_look   Looks at `fps` frames a second, and gives an object whose score is the first pixel.
///   toy_count  On the host: gives an object whose score is how many results it has had.
///   toy_paint  Fills the luma with that score.
namespace edgepipe::test {

/// Called by toy_look's lane for each frame. Set it while no pipeline runs.
std::function<void()>& on_toy_look();

}  // namespace edgepipe::test
