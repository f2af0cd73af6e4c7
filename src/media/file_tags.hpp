#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"

namespace edgepipe {

/// What a result keeps of its source's metadata.
struct FileTags {
  std::optional<Date> date = {};  ///< When the first frame was recorded.
  std::string location = {};      ///< ISO 6709: "+60.17+024.94/".
};

}  // namespace edgepipe
