#pragma once

#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "graph/service_file.hpp"
#include "service/event_log.hpp"
#include "service/status.hpp"

namespace edgepipe {

struct PipelineState {
  PipelineSpec spec;
  std::vector<Result> events;  ///< The latest, in order.
  bool keeps_changes = false;
};

/// What HTTP shows and changes. Its functions are called on any thread, and give nothing or false
/// for a name that they do not know.
class ServiceApi {
 public:
  /// Makes the graph that is to run in place of the spec's.
  using Revision = std::function<std::shared_ptr<const Graph>(const PipelineSpec&)>;

  virtual ~ServiceApi() = default;

  virtual ServiceStatus status() const = 0;
  virtual std::optional<PipelineState> state_of(const std::string& pipeline) const = 0;

  virtual std::optional<PipelineSpec> spec_of(const std::string& pipeline) const = 0;

  /// The JSON of those from one date up to another, in order. If there are too many, the latest.
  virtual EventLines events_of(const std::string& pipeline, Date from, Date to) const = 0;

  /// As `WithheldFootage::until`.
  virtual Date withheld_until(const OutputSpec& recording) const = 0;

  /// As `Pipeline::broadcast_of`.
  virtual std::shared_ptr<Broadcast> broadcast_of(const PipelineSpec& pipeline,
                                                  const OutputSpec& output) const = 0;

  /// As `Pipeline::snapshot`.
  virtual std::optional<std::shared_future<Frame>> snapshot(const std::string& pipeline,
                                                            const std::string& picture) const = 0;

  virtual Objects latest_objects(const std::string& pipeline, const std::string& stage) const = 0;

  /// If it throws, nothing has changed.
  virtual bool revise(const std::string& pipeline, const Revision& revision) = 0;
};

}  // namespace edgepipe
