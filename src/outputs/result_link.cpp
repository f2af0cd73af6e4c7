#include "outputs/result_link.hpp"

#include <utility>

namespace edgepipe {
namespace {

constexpr std::size_t kMostLiveResults = 1024;

/// A file's writer waits at this many. It is more than any reader needs for one packet: a
/// junction's frame may span ten seconds of its inputs, and an encoder holds some hundred.
constexpr std::size_t kMostResults = 65536;

}  // namespace

void ResultLink::set_timelines(const std::string& writers, const std::string& readers) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(timeline_, writers) != writers) results_.clear();
  is_same_timeline_ = writers == readers;
}

std::vector<Result> ResultLink::take_until(const FrameTime& frame) {
  std::vector<Result> taken;
  std::unique_lock lock(mutex_);
  while (true) {
    while (!results_.empty() &&
           results_.front().time.start + shift(results_.front(), frame) <= frame.start) {
      taken.push_back(std::move(results_.front()));
      results_.pop_front();
    }
    changed_.notify_all();
    if (live_ || aborted_ || complete_until_ > frame.start) return taken;
    changed_.wait(lock);
  }
}

Duration ResultLink::shift(const Result& result, const FrameTime& frame) const {
  // Files all begin at zero. Cameras have only the clock in common.
  if (!live_ || is_same_timeline_) return {};
  return (result.time.received - result.time.start) - (frame.received - frame.start);
}

void ResultLink::write(const Result& result) {
  std::unique_lock lock(mutex_);
  if (live_ && results_.size() == kMostLiveResults) results_.pop_front();
  changed_.wait(lock, [this] { return aborted_ || results_.size() < kMostResults; });
  if (!aborted_) results_.push_back(result);
}

void ResultLink::note_complete_until(Duration time) {
  const std::scoped_lock lock(mutex_);
  complete_until_ = time;
  changed_.notify_all();
}

void ResultLink::abort() {
  const std::scoped_lock lock(mutex_);
  aborted_ = true;
  changed_.notify_all();
}

}  // namespace edgepipe
