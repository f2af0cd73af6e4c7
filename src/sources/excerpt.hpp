#pragma once

#include <memory>

#include "sources/source.hpp"

namespace edgepipe {

/// The frames that begin within the spec's `start` and `duration`, numbered and timed from the
/// first of them. It is the source itself if the spec has neither. If it `goes_on`, later frames
/// follow too, and the reader has to tell them by their times.
std::unique_ptr<Source> excerpt_of(std::unique_ptr<Source> source, const SourceSpec& spec,
                                   bool goes_on = false);

}  // namespace edgepipe
