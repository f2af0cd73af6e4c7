#pragma once

#include "footage/footage.hpp"
#include "service/service_api.hpp"

/// The pipelines as the page's grid and timelines have them.
namespace edgepipe {

/// Whether its pictures may be shown under these rules.
bool may_show(const PipelineSpec& pipeline, const OutputSpec& output, const HttpSpec& rules);

/// Each source and junction, how it stands, and what there is to watch of it.
std::string cameras_json(const ServiceApi& api, const HttpSpec& rules);

/// When one camera's recordings have footage, and its events. Throws `UsageError`.
std::string timeline_json(const ServiceApi& api, const PipelineSpec& pipeline,
                          const std::string& camera, Date from, Date to, const HttpSpec& rules);

/// Of a recording that may be shown: its files, but for those from a time when it could not be.
std::vector<DatedFile> shown_files(const ServiceApi& api, const OutputSpec& recording,
                                   const HttpSpec& rules);

}  // namespace edgepipe
