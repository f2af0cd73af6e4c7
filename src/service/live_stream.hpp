#pragma once

#include "service/request.hpp"
#include "service/service_api.hpp"

namespace edgepipe {

/// The packets of the request's `outputs`, as messages, for as long as it is read. Throws
/// `UsageError`. The API must outlive the answer.
Answer live_stream(const ServiceApi& api, const Request& request, const HttpSpec& rules);

}  // namespace edgepipe
