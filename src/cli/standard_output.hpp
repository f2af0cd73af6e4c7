#pragma once

#include <cstdio>
#include <string>

namespace edgepipe::cli {

/// Returns the real standard output, and leads what else is printed there to standard error:
/// NVIDIA's plugins print their status, which would land in a video or in JSON.
std::FILE* take_standard_output();

/// Throws if the text cannot be written.
void print_whole(std::FILE* out, const std::string& text);

}  // namespace edgepipe::cli
