#include <utility>

#include "stages/support/event_detector.hpp"
#include "stages/tracking/by_track.hpp"

namespace edgepipe {
namespace {

/// Where a polygon overlaps itself, that counts as inside, as it does for masks.
bool encloses(const Rows& polygon, Position point) {
  int winding = 0;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const std::vector<double>& from = polygon[i];
    const std::vector<double>& to = polygon[(i + 1) % polygon.size()];
    if ((from[1] < point.y) == (to[1] < point.y)) continue;
    if (from[0] + (to[0] - from[0]) * (point.y - from[1]) / (to[1] - from[1]) < point.x)
      winding += from[1] < to[1] ? 1 : -1;
  }
  return winding != 0;
}

/// Hands an event detector the objects that are in the zones, and are not parked.
class ZoneWatcher final : public HostStage {
 public:
  void set_keys(const Arguments& arguments) override {
    zones_ = arguments.find<Polygons>("zones").value_or(Polygons{});
    anchor_ = arguments.get<Anchor>("anchor");
    parked_after_ = from_seconds(arguments.get<double>("parked_after"));
    events_->set_keys(arguments);
  }

  std::vector<Result> process(const Result& input) override {
    Objects present;
    for (const Object& object : std::get<Objects>(input.value)) {
      if (!object.is_predicted && !is_parked(object, input) && is_in_zone(object))
        present.push_back(object);
    }
    return note_any_end(events_->process({{}, input.time, present}));
  }

  std::vector<Result> flush() override { return note_any_end(events_->flush()); }

 private:
  struct Stay {
    Rest rest;
    std::int64_t event = 0;  ///< The number of the one that it came to rest in.
  };

  bool is_in_zone(const Object& object) const {
    if (object.bounds.width() == 0 || object.bounds.height() == 0) return false;
    // A box that the picture's edge cuts off is inside a zone that reaches that edge.
    const auto inside = [](double place) { return std::clamp(place, 1e-6, 1 - 1e-6); };
    const auto [x, y] = position_of(object.bounds, anchor_);
    const auto has_it = [point = Position{inside(x), inside(y)}](const Rows& zone) {
      return encloses(zone, point);
    };
    return zones_.empty() || std::ranges::any_of(zones_, has_it);
  }

  /// It also is if it has not moved since an event ended: the detector had only lost it.
  bool is_parked(const Object& object, const Result& input) {
    if (object.id == 0) return false;
    const Duration time = input.time.start;
    Stay& stay = stays_.at(object.id, input);
    if (stay.rest.see(object.bounds, time)) stay.event = events_ended_;
    return stay.event != events_ended_ || stay.rest.length_at(time) > parked_after_;
  }

  std::vector<Result> note_any_end(std::vector<Result> results) {
    for (const Result& result : results) {
      if (result.event() != nullptr && result.event()->kind == Event::Kind::end) ++events_ended_;
    }
    return results;
  }

  Polygons zones_;
  Anchor anchor_ = Anchor::bottom;
  Duration parked_after_{};
  ByTrack<Stay> stays_;
  std::int64_t events_ended_ = 0;
  std::unique_ptr<HostStage> events_ = make_event_detector();
};

Stage configure_zone(const Arguments& arguments) {
  Stage stage = takes_only<Gives::objects>(arguments);
  stage.figure = Figure{.zones = arguments.find<Polygons>("zones").value_or(Polygons{})};
  return stage;
}

const StageRegistration kZoneStage({
    .name = "zone",
    .summary = "Gives events while objects are in a zone, and passes the picture on.",
    .details = "After a track stage, [a parked object](detection.md#zone) does not count.",
    .example = "zones: [[[0, 0.4], [1, 0.4], [1, 1], [0, 1]]]",
    .parameters =
        {
            {"zones", Outlines{}, {}, "Where it looks; everywhere if left out."},
            objects_parameter(),
            {"anchor", Choice::of<Anchor>(), "bottom", "The point of a box that has to be inside."},
            {"min_duration", Quantity::seconds(0, 60), 0.4, "How long objects must be there."},
            {"cooldown", Quantity::seconds(0.1, 3600), 1.0,
             "An event ends once none has been there for this long."},
            {"parked_after", Quantity::seconds(1, 604800), 60.0,
             "A tracked object that has not moved for this long no longer counts."},
        },
    .configure = configure_zone,
    .keeps_places = true,
    .gives = Gives::events,
    .make_host_stage = make_host<ZoneWatcher>,
    .example_after = {"detect", "track"},
});

}  // namespace
}  // namespace edgepipe
