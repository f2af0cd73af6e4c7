#include "service/service.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "graph/dry_plan.hpp"
#include "graph/tuning.hpp"
#include "keys/arguments.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kRememberedMessages = 1000;

/// One for the stages and one to hand over. A camera sets the pace, so more would only take memory.
constexpr int kFramesInFlight = 2;

PipelineOptions service_options(Device& device, const HardwareSpec& hardware) {
  PipelineOptions options(device, chosen_memory_mode(hardware.memory), hardware.nvmm,
                          kFramesInFlight);
  options.timed = true;
  options.keeps_running = true;
  return options;
}

}  // namespace

void check_endpoints(const ServiceSpec& spec) {
  for (const PipelineSpec& pipeline : spec.pipelines) {
    for (const SourceSpec& source : pipeline.graph->sources) preflight(source);
    for (const OutputSpec& output : pipeline.graph->outputs) preflight(output);
  }
}

Service::Service(std::filesystem::path file, const ServiceSpec& spec,
                 std::function<ServiceSpec()> reread, std::shared_ptr<Device> device)
    : file_(std::move(file)),
      reread_(std::move(reread)),
      hardware_(spec.hardware),
      state_folder_(spec.state_folder),
      device_(std::move(device)),
      options_(service_options(*device_, hardware_)) {
  options_.context.on_fallback = [this](const std::string& reason) {
    if (is_news(reason)) log::note(reason);
  };
  options_.context.on_caveat = [this](const std::string& caveat) {
    if (is_news(caveat)) log::warning(caveat);
  };
  options_.on_event = [this](const Result& event) { events_.add(event); };
  const std::scoped_lock steering(steering_);
  apply(spec);
}

bool Service::is_news(const std::string& message) {
  const std::scoped_lock lock(told_mutex_);
  if (told_.size() == kRememberedMessages) told_.clear();
  return told_.insert(message).second;
}

void Service::reload() {
  const std::scoped_lock steering(steering_);
  std::string refusal;
  try {
    const ServiceSpec spec = reread_();
    refuse_other_hardware(spec);
    check_endpoints(spec);
    apply(spec);
    log::note(fmt::format("reloaded '{}'", file_.string()));
  } catch (const std::exception& error) {
    refusal = error.what();
    log::error("not reloaded, so nothing has changed: " + refusal);
  }
  const std::scoped_lock lock(mutex_);
  ++(refusal.empty() ? reloads_.applied : reloads_.refused);
  reloads_.error = refusal;
}

bool Service::revise(const std::string& pipeline, const Revision& revision) {
  const std::scoped_lock steering(steering_);
  const std::shared_ptr<Pipeline> running = find(pipeline);
  if (!running) return false;
  PipelineSpec spec = running->spec();
  const std::shared_ptr<const Graph> before = std::exchange(spec.graph, revision(spec));
  const std::vector<std::string> changes = differences(*before, *spec.graph);
  if (!spec.blocked.empty()) throw Forbidden(spec.blocked);
  if (changes.empty()) return true;
  Pipeline::Prepared prepared = running->prepare(spec);
  saved_.save(spec);
  withheld_.follow(spec);
  running->adopt(spec, std::move(prepared));
  log::note(fmt::format("pipeline '{}' now has {}", pipeline, join(changes, "; ")));
  return true;
}

void Service::refuse_other_hardware(const ServiceSpec& spec) const {
  for (const auto& [key, is_same] : {std::pair{"device", spec.hardware.device == hardware_.device},
                                     {"memory", spec.hardware.memory == hardware_.memory},
                                     {"nvmm", spec.hardware.nvmm == hardware_.nvmm},
                                     {"state", spec.state_folder == state_folder_}}) {
    if (is_same) continue;
    throw UsageError(origin_of(spec.document, key),
                     fmt::format("'{}' cannot change on a reload; restart the service", key));
  }
}

void Service::apply(ServiceSpec spec) {
  SavedChanges saved(spec);
  std::vector<Pipeline::Prepared> prepared;
  for (const PipelineSpec& wanted : spec.pipelines) {
    wanted.graph->warn_of_likely_slips();
    if (!device_->is_gpu()) wanted.graph->refuse_gpu_stages();
    const std::shared_ptr<Pipeline> running = find(wanted.name);
    // What runs still has that mask.
    if (saved.has_lost_mask(wanted.name) && !pipelines_.empty() &&
        (!running || running->spec().blocked.empty()))
      throw UsageError(wanted.blocked);
    prepared.push_back(running ? running->prepare(wanted) : Pipeline::Prepared{});
    // A saved change that no longer fits fails its own pipeline alone.
    if (!running) dry_plans(*wanted.on_disk, options_.memory);
  }
  move_http(spec.http);  // The last step that may be refused.
  saved_ = std::move(saved);
  saved_.confirm(spec);
  retention_.follow(spec);
  events_.follow(spec);
  for (const PipelineSpec& pipeline : spec.pipelines) withheld_.follow(pipeline);

  Pipelines pipelines;
  for (std::size_t i = 0; i < spec.pipelines.size(); ++i) {
    const PipelineSpec& wanted = spec.pipelines[i];
    const std::shared_ptr<Pipeline> running = find(wanted.name);
    if (running) running->adopt(wanted, std::move(prepared[i]));
    pipelines.push_back(running ? running : std::make_shared<Pipeline>(wanted, options_));
  }
  set_pipelines(std::move(pipelines));
  if (http_) http_->start();
}

/// Those that are left out are closed.
void Service::set_pipelines(Pipelines pipelines) {
  for (const std::shared_ptr<Pipeline>& old : pipelines_) {
    if (std::ranges::find(pipelines, old) == pipelines.end()) closing_.push_back(old);
  }
  const std::scoped_lock lock(mutex_);
  pipelines_.swap(pipelines);
}

void Service::move_http(const std::optional<HttpSpec>& spec) {
  if (spec && http_ && spec->address == http_->spec().address &&
      spec->certificate == http_->spec().certificate)
    return http_->change(*spec);
  if (spec) check_certificate(*spec);
  const bool takes_its_port = spec && http_ && spec->address.port == http_->spec().address.port;
  if (takes_its_port) http_->close();
  std::unique_ptr<HttpServer> opened;
  try {
    if (spec) opened = open_http(*spec);
  } catch (const Error&) {
    if (takes_its_port) {
      closing_http_.push_back(std::move(http_));
      http_ = open_http(closing_http_.back()->spec());
      http_->start();
    }
    throw;
  }
  if (http_) closing_http_.push_back(std::move(http_));
  http_ = std::move(opened);
}

std::unique_ptr<HttpServer> Service::open_http(const HttpSpec& spec) {
  auto server = std::make_unique<HttpServer>(spec, *this);
  log::note("listening on " + spec.url());
  return server;
}

std::shared_ptr<Pipeline> Service::find(const std::string& name) const {
  const auto found = std::ranges::find(pipelines_, name, &Pipeline::name);
  return found != pipelines_.end() ? *found : nullptr;
}

void Service::supervise() {
  const std::scoped_lock steering(steering_);
  for (const std::shared_ptr<Pipeline>& pipeline : pipelines_) pipeline->supervise();
  if (http_) http_->sweep();
  const auto has_closed = [](const auto& closing) { return closing->close(); };
  std::erase_if(closing_, has_closed);
  std::erase_if(closing_http_, has_closed);
}

bool Service::close() {
  {
    const std::scoped_lock steering(steering_);
    set_pipelines({});
    move_http(std::nullopt);
  }
  supervise();
  return closing_.empty() && closing_http_.empty();
}

ServiceStatus Service::status() const {
  const std::scoped_lock lock(mutex_);
  ServiceStatus status{device_->name(), options_.memory, Clock::now() - started_at_, reloads_, {}};
  for (const std::shared_ptr<Pipeline>& pipeline : pipelines_)
    status.pipelines.push_back(pipeline->status());
  return status;
}

std::optional<PipelineState> Service::state_of(const std::string& pipeline) const {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Pipeline> running = find(pipeline);
  if (!running) return std::nullopt;
  return PipelineState{running->spec(), running->recent_events(), !state_folder_.empty()};
}

std::optional<PipelineSpec> Service::spec_of(const std::string& pipeline) const {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Pipeline> running = find(pipeline);
  return running ? std::optional(running->spec()) : std::nullopt;
}

EventLines Service::events_of(const std::string& pipeline, Date from, Date to) const {
  if (std::optional kept = events_.between(pipeline, from, to)) return std::move(*kept);
  EventLines recent;
  for (const Result& result : state_of(pipeline).value_or(PipelineState{}).events) {
    const std::optional<Date>& date = result.event()->date;
    if (date >= from && date < to) recent.lines.push_back(json_of(result));
  }
  return recent;
}

std::shared_ptr<Broadcast> Service::broadcast_of(const PipelineSpec& pipeline,
                                                 const OutputSpec& output) const {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Pipeline> running = find(pipeline.name);
  return running ? running->broadcast_of(*pipeline.graph, output) : nullptr;
}

Objects Service::latest_objects(const std::string& pipeline, const std::string& stage) const {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Pipeline> running = find(pipeline);
  return running ? running->latest_objects(stage) : Objects{};
}

std::optional<std::shared_future<Frame>> Service::snapshot(const std::string& pipeline,
                                                           const std::string& picture) const {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Pipeline> running = find(pipeline);
  return running ? running->snapshot(picture) : std::nullopt;
}

}  // namespace edgepipe
