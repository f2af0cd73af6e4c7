#include "stages/support/event_detector.hpp"

#include <utility>

namespace edgepipe {
namespace {

/// Between objects that are yet to become an event. Slow things are not seen in every frame.
constexpr std::chrono::milliseconds kLongestPause{250};

Object together(Object all, const Objects& objects) {
  for (const Object& object : objects) {
    if (object.score > all.score) all = {object.score, all.bounds, object.label, object.id};
    all.bounds.include(object.bounds);
  }
  return all;
}

class EventDetector final : public HostStage {
 public:
  void set_keys(const Arguments& arguments) override {
    min_duration_ = from_seconds(arguments.get<double>("min_duration"));
    cooldown_ = from_seconds(arguments.get<double>("cooldown"));
  }

  std::vector<Result> process(const Result& input) override {
    now_ = input.time;
    activity_.next_from = series_ && !activity_.is_ongoing ? series_->first.start : now_.start;
    const auto& objects = std::get<Objects>(input.value);
    if (!objects.empty()) return with_activity(extend(objects));
    const Duration patience = activity_.is_ongoing ? cooldown_ : kLongestPause;
    const bool is_over = series_ && now_.start - series_->last.start >= patience;
    return with_activity(is_over ? end() : std::nullopt);
  }

  std::vector<Result> flush() override {
    const std::optional<Result> event = end();
    return event ? with_activity(event) : std::vector<Result>{};
  }

 private:
  /// Frames that are, or may become, an event.
  struct Series {
    FrameTime first;
    FrameTime last;
    Object all;
  };

  std::optional<Result> extend(const Objects& objects) {
    if (!series_) series_ = {now_, now_, {}};
    auto& [first, last, all] = *series_;
    last = now_;
    all = together(all, objects);
    if (!activity_.is_ongoing && last.start - first.start < min_duration_) return std::nullopt;
    activity_.latest = {first.start, last.start};
    if (std::exchange(activity_.is_ongoing, true)) return std::nullopt;
    return Result{{}, first, Event{Event::Kind::start, {}, together({}, objects)}};
  }

  std::optional<Result> end() {
    const std::optional<Series> series = std::exchange(series_, {});
    if (!std::exchange(activity_.is_ongoing, false) || !series) return std::nullopt;
    const Duration lasted = series->last.start - series->first.start;
    return Result{{}, series->last, Event{Event::Kind::end, {}, series->all, lasted}};
  }

  std::vector<Result> with_activity(const std::optional<Result>& event) const {
    const Result activity{{}, now_, activity_};
    return event ? std::vector{*event, activity} : std::vector{activity};
  }

  Duration min_duration_{};
  Duration cooldown_{};
  FrameTime now_;
  std::optional<Series> series_;
  Activity activity_;
};

}  // namespace

std::unique_ptr<HostStage> make_event_detector(const HostContext& /*context*/) {
  return std::make_unique<EventDetector>();
}

}  // namespace edgepipe
