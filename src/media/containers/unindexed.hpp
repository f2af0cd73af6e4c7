#pragma once

#include "media/containers/file_reader.hpp"

namespace edgepipe {

/// FLV, and Matroska that was not finished, have no index, and libavformat would read all that
/// comes before a time. This finds a place shortly before it by halving, and makes that an index
/// entry.
void add_index_entry_before(const FileReader& reader, AVStream& video, std::int64_t ticks);

}  // namespace edgepipe
