#pragma once

#include "media/containers/file_reader.hpp"

namespace edgepipe {

/// Whether the container's structure breaks off. libavformat takes most cuts for the file's end.
bool is_cut_short(const FileReader& reader);

/// Whether a cut in such a container is found, by that or by libavformat.
bool shows_cuts(const FileReader& reader);

}  // namespace edgepipe
