#pragma once

#include "media/files/file_reader.hpp"

namespace edgepipe {

/// Whether the container's structure breaks off. libavformat takes most cuts for the file's end.
bool is_cut_short(const FileReader& reader);

}  // namespace edgepipe
