#pragma once

#include <string>

#include "base/document.hpp"

namespace edgepipe {

/// YAML that reads as the same values. A `${NAME}` of a file stays as it was written.
std::string to_yaml(const Node& document);

}  // namespace edgepipe
