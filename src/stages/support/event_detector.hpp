#pragma once

#include "stages/support/stage.hpp"

namespace edgepipe {

/// Makes events of the frames that have objects, and gives each frame's `Activity`. A start and an
/// end are found late, and dated back to the first and the last such frame. Its stage has the keys
/// `min_duration` and `cooldown`.
std::unique_ptr<HostStage> make_event_detector(const HostContext& context = {});

}  // namespace edgepipe
