#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace edgepipe {

/// Where this user's cached things of one kind go. It may not exist yet.
std::optional<std::filesystem::path> cache_folder(const std::string& kind);

/// Of the files and folders with this ending, leaves those that were touched last.
void forget_longest_unused(const std::filesystem::path& folder, const std::string& ending,
                           std::size_t most);

}  // namespace edgepipe
