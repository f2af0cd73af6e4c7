#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/pipeline.hpp"
#include "service/http.hpp"
#include "service/retention.hpp"
#include "service/saved_changes.hpp"
#include "service/service_api.hpp"
#include "service/withheld_footage.hpp"

namespace edgepipe {

/// Refuses a missing file or plugin, for a reload. A start retries those instead: a disk that is
/// mounted late must not keep the other cameras from recording.
void check_endpoints(const ServiceSpec& spec);

/// The pipelines of a service file, running on one device.
class Service final : public ServiceApi {
 public:
  /// `spec` is what `file` says now, and `reread` gives what it says later. Throws if a pipeline
  /// cannot be planned, or HTTP cannot listen.
  Service(std::filesystem::path file, const ServiceSpec& spec, std::function<ServiceSpec()> reread,
          std::shared_ptr<Device> device);

  /// Reads the files again. If anything in them is wrong, it logs that
  /// and changes nothing.
  void reload();

  /// Call it often. It never waits for a pipeline.
  void supervise();

  /// Has everything finish. Returns whether it has.
  bool close();

  ServiceStatus status() const override;
  std::optional<PipelineState> state_of(const std::string& pipeline) const override;
  std::optional<PipelineSpec> spec_of(const std::string& pipeline) const override;
  EventLines events_of(const std::string& pipeline, Date from, Date to) const override;
  Date withheld_until(const OutputSpec& recording) const override {
    return withheld_.until(recording);
  }
  std::shared_ptr<Broadcast> broadcast_of(const PipelineSpec& pipeline,
                                          const OutputSpec& output) const override;
  Objects latest_objects(const std::string& pipeline, const std::string& stage) const override;
  std::optional<std::shared_future<Frame>> snapshot(const std::string& pipeline,
                                                    const std::string& picture) const override;
  bool revise(const std::string& pipeline, const Revision& revision) override;

 private:
  using Pipelines = std::vector<std::shared_ptr<Pipeline>>;

  void apply(ServiceSpec spec);
  void refuse_other_hardware(const ServiceSpec& spec) const;
  void move_http(const std::optional<HttpSpec>& spec);
  std::unique_ptr<HttpServer> open_http(const HttpSpec& spec);
  std::shared_ptr<Pipeline> find(const std::string& name) const;
  void set_pipelines(Pipelines pipelines);

  /// A camera says the same on each reconnection.
  bool is_news(const std::string& message);

  std::filesystem::path file_;
  std::function<ServiceSpec()> reread_;
  HardwareSpec hardware_;
  std::filesystem::path state_folder_;
  EventLog events_{state_folder_};
  WithheldFootage withheld_{state_folder_};
  std::shared_ptr<Device> device_;
  PipelineOptions options_;
  Clock::time_point started_at_ = Clock::now();

  std::mutex told_mutex_;
  std::set<std::string> told_;

  std::mutex steering_;       ///< Held by whoever reloads, revises or supervises.
  mutable std::mutex mutex_;  ///< For reading without that.
  ReloadStatus reloads_;
  Pipelines pipelines_;

  SavedChanges saved_;
  Retention retention_;
  Pipelines closing_;
  std::unique_ptr<HttpServer> http_;
  std::vector<std::unique_ptr<HttpServer>> closing_http_;
};

}  // namespace edgepipe
