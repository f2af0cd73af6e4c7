#pragma once

#include <string>

#include "base/document.hpp"

/// Puts the values of `${NAME}` into a `uri` so that they stay text, and keeps them secret.
namespace edgepipe {

/// A variable may stand for the whole URL, its login, its host or its path.
std::string expanded_url(const Node& uri);

/// For gst://. A variable may stand for the whole description, but for no other part than a word or
/// a value. Throws `UsageError`.
std::string expanded_description(const Node& uri);

}  // namespace edgepipe
