#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "outputs/output.hpp"

namespace edgepipe {

/// Brings one stage's results to a lane or a recorder that needs them for its own frames. A live
/// reader takes those that have come. Any other waits for its very frame's, so what it makes
/// depends on no thread's speed. Safe to use from several threads.
class ResultLink final : public ResultSink {
 public:
  explicit ResultLink(bool live) : live_(live) {}

  /// Says whose times the results and the reader's frames have. Another timeline's results go.
  void set_timelines(const std::string& writers, const std::string& readers);

  /// Those that are not later than this frame, and have not been taken yet.
  std::vector<Result> take_until(const FrameTime& frame);

  /// What to add to a result's times for the reader's own.
  Duration shift(const Result& result, const FrameTime& frame) const;

  void write(const Result& result) override;
  void note_complete_until(Duration time) override;
  void abort() override;
  OutputStatus status() const override { return {}; }

 private:
  bool live_;
  std::atomic<bool> is_same_timeline_ = true;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string timeline_;
  std::deque<Result> results_;
  Duration complete_until_{};
  bool aborted_ = false;
};

}  // namespace edgepipe
