#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "base/text.hpp"
#include "runtime/executor.hpp"

namespace edgepipe {

/// Those that wait for a lane's next frame. Safe to use from several threads.
class SnapshotRequests {
 public:
  /// Requests for one picture share a copy.
  std::shared_future<Frame> add(const std::string& picture) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Request>& request = requests_[picture];
    if (!request) request = std::make_shared<Request>();
    return request->future;
  }

  std::vector<Executor::Tap> take(const Plan& plan, const std::string& lane) {
    const std::scoped_lock lock(mutex_);
    std::vector<Executor::Tap> taps;
    for (const auto& [picture, request] : std::exchange(requests_, {})) {
      const PlannedStage* stage = find_named(plan.stages, picture);
      if (stage == nullptr && picture != lane) continue;  // A reload has taken it away.
      taps.push_back(
          {stage != nullptr ? &stage->picture : &plan.shown,
           [wanted = request](Frame frame) { wanted->promise.set_value(std::move(frame)); }});
    }
    return taps;
  }

 private:
  struct Request {
    std::promise<Frame> promise;
    std::shared_future<Frame> future = promise.get_future();
  };

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Request>> requests_;
};

}  // namespace edgepipe
