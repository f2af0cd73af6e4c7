#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace edgepipe {

/// The same text whichever system saved it: without a byte order mark, with \n at the end of each
/// line, and with spaces for tabs. UTF-16 becomes UTF-8. Throws `UsageError`, in which
/// `kind` completes "the limit for".
std::string read_text_file(const std::filesystem::path& file, std::size_t max_bytes,
                           const std::string& kind);

}  // namespace edgepipe
