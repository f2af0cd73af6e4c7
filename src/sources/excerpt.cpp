#include "sources/excerpt.hpp"

#include <atomic>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/time.hpp"

namespace edgepipe {
namespace {

class Excerpt final : public Source {
 public:
  Excerpt(std::unique_ptr<Source> source, std::string label, Duration start,
          std::optional<Duration> length, bool goes_on)
      : source_(std::move(source)),
        label_(std::move(label)),
        start_(start),
        length_(length),
        goes_on_(goes_on) {}

  bool is_live() const override { return source_->is_live(); }
  void interrupt() override { source_->interrupt(); }
  bool gives_surfaces() const override { return source_->gives_surfaces(); }
  void watch(const SourceWatcher& watcher) override { source_->watch(watcher); }
  void close() override { source_->close(); }

  SourceStatus status() const override {
    SourceStatus status = source_->status();
    if (is_overtime_) {
      status.reached_end = false;
      status.damage.clear();
    }
    if (const Duration given = ended_after_; length_ && given != Duration::max()) {
      status.shortfall = fmt::format("'{}' ends after {:.2f} s of the {:g} s that were asked for",
                                     label_, to_seconds(given), to_seconds(*length_));
    }
    return status;
  }

  std::optional<Duration> duration() const override {
    const std::optional whole = source_->duration();
    if (!whole) return length_;
    return std::min(*whole - start_, length_.value_or(*whole));
  }

  std::optional<Frame> read() override {
    while (std::optional<Frame> frame = source_->read()) {
      FrameTime& time = frame->time;
      reached_ = time.start + time.duration;
      frame_length_ = time.duration;
      if (time.start + kRounding < start_) continue;
      if (length_ && time.start + kRounding >= start_ + *length_) {
        if (!first_) {
          throw Error(fmt::format("no frame of '{}' begins in that time; the next is at {:.3f} s",
                                  label_, to_seconds(time.start)));
        }
        if (!goes_on_) return std::nullopt;
        time.is_overtime = is_overtime_ = true;
      }
      if (!first_) first_ = time;
      time.index -= first_->index;
      time.start -= first_->start;
      time.origin += first_->start;
      return frame;
    }
    if (!first_ && status().reached_end) {
      throw Error(
          fmt::format("'{}' ends at {:.2f} s, and has no frame from {:g} s on; start earlier",
                      label_, to_seconds(reached_), to_seconds(start_)));
    }
    // No cut is finer than a frame.
    if (length_ && status().reached_end && reached_ + frame_length_ < start_ + *length_)
      ended_after_ = reached_ - start_;
    return std::nullopt;
  }

 private:
  /// Matroska's times are whole milliseconds.
  static constexpr std::chrono::microseconds kRounding{500};

  std::unique_ptr<Source> source_;
  std::string label_;
  Duration start_;
  std::optional<Duration> length_;
  bool goes_on_;
  std::atomic<bool> is_overtime_ = false;
  std::atomic<Duration> ended_after_ = Duration::max();  ///< If that was too soon.
  Duration reached_{};
  Duration frame_length_{};
  std::optional<FrameTime> first_;
};

}  // namespace

std::unique_ptr<Source> excerpt_of(std::unique_ptr<Source> source, const SourceSpec& spec,
                                   bool goes_on) {
  const std::optional start = spec.start();
  const std::optional length = spec.duration();
  if (!start && !length) return source;
  return std::make_unique<Excerpt>(std::move(source), spec.label(), start.value_or(Duration{}),
                                   length, goes_on);
}

}  // namespace edgepipe
