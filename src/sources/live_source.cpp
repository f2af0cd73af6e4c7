#include "sources/live_source.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/health.hpp"
#include "media/gst/pipeline.hpp"

namespace edgepipe {
namespace {

constexpr Duration kStillInterval = std::chrono::seconds(1);  ///< Each time, it is decoded again.
constexpr Duration kWorkingTime = std::chrono::seconds(1);
constexpr Duration kShortestDelay = std::chrono::milliseconds(50);
constexpr int kAttemptsPerOutage = 32;

}  // namespace

LiveSource::LiveSource(SourceSpec spec, MediaContext context, Turn turn)
    : context_(std::move(context)), opened_(spec), turn_(std::move(turn)), spec_(std::move(spec)) {}

LiveSource::LiveSource(SourceSpec spec, MediaContext context, std::unique_ptr<Source> first)
    : LiveSource(std::move(spec), std::move(context)) {
  status_.state = SourceState::up;
  recovery_ = opened_.settings->make_recovery(opened_);
  adopt(std::move(first));
}

void LiveSource::change(const SourceSpec& spec) {
  const std::scoped_lock lock(mutex_);
  if (spec.connects_like(spec_)) return;
  spec_ = spec;
  end_attempt();
}

void LiveSource::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  end_attempt();
}

void LiveSource::end_attempt() {
  attempt_.request_stop();
  if (connection_) connection_->interrupt();
  changed_.notify_all();
}

SourceStatus LiveSource::status() const {
  const std::scoped_lock lock(mutex_);
  SourceStatus status = status_;
  if (connection_) status.counts += connection_->status().counts;
  return status;
}

void LiveSource::watch(const SourceWatcher& watcher) {
  watcher_ = watcher;
  notify_watcher();
}

void LiveSource::notify_watcher() {
  const SourceStatus now = status();
  if (!watcher_ || std::exchange(notified_, now.state) == now.state) return;
  if (now.state != SourceState::connecting) watcher_({now.error, clock_.present()});
}

std::optional<Frame> LiveSource::read() {
  while (true) {
    std::string failure;
    try {
      if (!connection_ && !connect()) return std::nullopt;
      if (std::optional<Frame> frame = connection_->read()) {
        if (attempt_.stop_requested() && !is_interrupted()) continue;  // It is of the old spec.
        return retimed(std::move(*frame));
      }
      if (!opened_.is_endless()) return std::nullopt;
    } catch (const Error& error) {
      failure = error.what();
    }
    const bool on_purpose = attempt_.stop_requested();
    if (!failure.empty() && !on_purpose) note_failure(failure);
    notify_watcher();
    if (const std::optional fatal = health::fatal_cause()) throw Error(*fatal);
    if (is_interrupted()) return std::nullopt;  // Closing may hang, and the outputs must finish.

    const Duration lasted = connection_ ? Clock::now() - connected_at_ : Duration{};
    close();
    delay_ = failure.empty() ? pause_at_end_ : delay_after_failure(lasted);
  }
}

/// A camera that has worked is likely to be back soon, and all of a wait is then lost footage.
Duration LiveSource::delay_after_failure(Duration lasted) {
  if (opened_.listens) return kShortestDelay;  // It troubles nobody, and a sender may not wait.
  const Duration limit = opened_.timeouts.max_retry_delay;
  // A camera that fails at once would be asked without rest.
  if (lasted >= kWorkingTime && !(recovery_ && recovery_->counts_attempts()))
    lost_at_ = Clock::now();
  if (!lost_at_) return backoff_.after(lasted, limit);
  return std::min(std::max(kShortestDelay, (Clock::now() - *lost_at_) / kAttemptsPerOutage), limit);
}

Frame LiveSource::retimed(Frame frame) {
  const bool is_still = frame.time.index == 0 && frame.format.frame_rate.numerator == 0;
  frame.time = clock_.next(frame.time);
  pause_at_end_ = is_still ? kStillInterval : frame.time.duration;
  return frame;
}

bool LiveSource::is_interrupted() const {
  const std::scoped_lock lock(mutex_);
  return interrupted_;
}

bool LiveSource::connect() {
  gst::start();  // Before the delay: its scan for plugins would bring staggered sources together.
  {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, delay_, [this] { return attempt_.stop_requested(); });
    while (turn_ && !interrupted_) {
      const Duration wait = turn_();
      if (wait == Duration{}) turn_ = {};
      changed_.wait_for(lock, wait, [this] { return interrupted_; });
    }
    if (interrupted_) return false;
    attempt_ = {};
    if (status_.state == SourceState::down) ++status_.reconnects;
    if (!opened_.connects_like(spec_)) {
      opened_ = spec_;
      recovery_.reset();
      backoff_ = {};
      lost_at_.reset();
      status_.state = SourceState::connecting;
      status_.error.clear();
    }
  }
  if (!recovery_) recovery_ = opened_.settings->make_recovery(opened_);
  SourceSpec spec = opened_;
  if (recovery_) recovery_->before_attempt(spec);
  adopt(open_source(spec, context_, attempt_.get_token()));
  notify_watcher();
  return true;
}

void LiveSource::adopt(std::unique_ptr<Source> connection) {
  if (recovery_) recovery_->note_success();
  connected_at_ = Clock::now();
  gives_surfaces_ = connection->gives_surfaces();
  clock_.restart();
  SourceStatus fresh = connection->status();

  const std::scoped_lock lock(mutex_);
  if (status_.state != SourceState::up) {
    log::note(fmt::format("{}'{}' is up: {}", context_.log_prefix, opened_.label(),
                          describe(fresh.format)));
  }
  fresh.counts = status_.counts;
  fresh.reconnects = status_.reconnects;
  status_ = fresh;
  connection_ = std::move(connection);
  if (attempt_.stop_requested()) connection_->interrupt();
}

void LiveSource::note_failure(const std::string& cause) {
  if (recovery_ && !connection_) recovery_->note_failure(cause);
  const std::scoped_lock lock(mutex_);
  if (cause != status_.error) log::warning(context_.log_prefix + cause + "; retrying");
  status_.state = SourceState::down;
  status_.error = cause;
}

void LiveSource::close() {
  std::unique_ptr<Source> ended;  // Destroyed outside the lock, since that may hang.
  const std::scoped_lock lock(mutex_);
  ended.swap(connection_);
  if (ended) status_.counts += ended->status().counts;
}

}  // namespace edgepipe
