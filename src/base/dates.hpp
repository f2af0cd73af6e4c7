#pragma once

#include <string>

#include "base/error.hpp"
#include "base/time.hpp"

namespace edgepipe {

/// ISO 8601, as in 2026-12-25T14:05, and local unless it has a zone. Throws `UsageError`, also for
/// a local time that the clocks skip or pass twice.
Date parse_date(const std::string& text, const Origin& origin);

/// "2026-12-25T17:43:00.250Z"
std::string iso_date(Date date);

/// "2026-12-25T14:05:00+01:00"
std::string local_date(Date date);

}  // namespace edgepipe
