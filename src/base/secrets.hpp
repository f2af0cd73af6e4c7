#pragma once

#include <string>
#include <string_view>

/// Our own messages never hold a password, but libraries quote what they were given.
namespace edgepipe {

/// From now on, `without_secrets` hides this text.
void keep_secret(std::string_view text);

std::string without_secrets(std::string_view text);

/// Takes as long wherever the two differ.
bool equal_in_constant_time(std::string_view given, std::string_view secret);

}  // namespace edgepipe
