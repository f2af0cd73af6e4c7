#pragma once

#include "service/request.hpp"
#include "service/service_api.hpp"

/// The routes that take a stretch of time, by `from` and `to`. They throw `UsageError`.
namespace edgepipe {

/// Nothing if the route is another. The API must outlive the answer.
std::optional<Answer> answer_for_footage(const ServiceApi& api, const PipelineSpec& pipeline,
                                         const std::string& route, const Request& request,
                                         const HttpSpec& rules);

}  // namespace edgepipe
