#pragma once

#include <vector>

#include "media/containers/byte_file.hpp"

/// Commit 4176752 recorded MP4 through GStreamer's muxer. In 1.20 that gives each frame of a
/// fragment a `trun` box of its own, which most players misread, and leaves out some frames' sizes,
/// which all do. The frames themselves are whole.
namespace edgepipe::mp4 {

/// What joins each such fragment's runs into one, of the same length. Empty for any other file.
std::vector<Patch> joined_runs(const ByteFile& file);

/// What makes a fragmented file's length unknown, if it states one. That is the length of the
/// decoding times, and qtdemux drops the frames that are shown after it.
std::vector<Patch> unknown_length(const ByteFile& file);

}  // namespace edgepipe::mp4
