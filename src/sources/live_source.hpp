#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/time.hpp"
#include "sources/live_clock.hpp"
#include "sources/source.hpp"
#include "sources/source_type.hpp"

namespace edgepipe {

/// A source that outlives its connections. `read` opens one after another, on the reader's thread,
/// and its frames' times and numbers carry on across them.
class LiveSource final : public Source {
 public:
  /// Gives zero once the source may connect, and otherwise the time until it is to ask again.
  using Turn = std::function<Duration()>;

  /// The first `read` connects, when it has its turn.
  LiveSource(SourceSpec spec, MediaContext context, Turn turn = {});

  /// Carries on from a connection that is open.
  LiveSource(SourceSpec spec, MediaContext context, std::unique_ptr<Source> first);

  /// Drops the connection, unless the spec is the same. The next one follows this spec.
  void change(const SourceSpec& spec);

  bool is_live() const override { return true; }
  SourceStatus status() const override;
  void interrupt() override;
  bool gives_surfaces() const override { return gives_surfaces_; }
  bool follows(const SourceSpec& spec) const override { return opened_.connects_like(spec); }
  void watch(const SourceWatcher& watcher) override;
  std::optional<Frame> read() override;
  void close() override;

 private:
  /// Returns false if the source has been interrupted. Throws if the attempt fails.
  bool connect();
  Duration delay_after_failure(Duration lasted);
  void adopt(std::unique_ptr<Source> connection);
  Frame retimed(Frame frame);
  void note_failure(const std::string& cause);
  void notify_watcher();
  void end_attempt();
  bool is_interrupted() const;

  // The reader's.
  MediaContext context_;
  SourceSpec opened_;  ///< What the latest attempt followed.
  bool gives_surfaces_ = false;
  LiveClock clock_;
  SourceWatcher watcher_;
  SourceState notified_ = SourceState::connecting;
  Backoff backoff_;
  Turn turn_;
  Duration delay_{};                          ///< Before the next attempt.
  std::optional<Clock::time_point> lost_at_;  ///< Of a camera that had worked.
  Duration pause_at_end_{};
  Clock::time_point connected_at_;
  std::unique_ptr<SourceRecovery> recovery_;  ///< Null for most types.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  SourceSpec spec_;
  std::unique_ptr<Source> connection_;  ///< Only the reader replaces this and the next.
  std::stop_source attempt_;
  SourceStatus status_;  ///< Its counts are those of the connections that have ended.
  bool interrupted_ = false;
};

}  // namespace edgepipe
