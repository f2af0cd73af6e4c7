#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "service/request.hpp"
#include "service/service_api.hpp"

namespace edgepipe {

/// What each route answers, once a request has been admitted. Safe to use from several threads.
class Routes {
 public:
  explicit Routes(ServiceApi& api) : api_(api) {}

  Answer answer(const Request& request, const HttpSpec& rules);

 private:
  Answer route(const Request& request, const HttpSpec& rules);

  /// `route` is what follows the pipeline's name.
  Answer answer_for(const std::string& pipeline, const std::string& route, const Request& request,
                    const HttpSpec& rules);
  Answer outline(const std::string& pipeline, const HttpSpec& rules) const;
  Answer objects(const PipelineSpec& pipeline, const std::string& stage,
                 const HttpSpec& rules) const;
  Answer snapshot(const PipelineSpec& pipeline, const Request& request, const HttpSpec& rules);
  Answer take_snapshot(const std::string& pipeline, const std::string& picture, int width);

  /// Answers with the new outline.
  Answer revise(const std::string& pipeline, const ServiceApi::Revision& revision,
                const HttpSpec& rules);

  ServiceApi& api_;
  std::atomic<int> snapshots_ = 0;
  std::shared_ptr<const int> streams_ = std::make_shared<int>();  ///< Each holds it.
  std::mutex encoding_;  ///< However many watch, they get one core.
};

}  // namespace edgepipe
