#pragma once

#include <memory>

#include "media/source.hpp"

namespace edgepipe {

/// The frames that begin within the spec's `start` and `duration`, numbered and timed from the
/// first of them. It is the source itself if the spec has neither.
std::unique_ptr<Source> excerpt_of(std::unique_ptr<Source> source, const SourceSpec& spec);

}  // namespace edgepipe
