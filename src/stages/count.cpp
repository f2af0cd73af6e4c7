#include <cmath>
#include <utility>

#include "stages/support/stage.hpp"
#include "stages/tracking/by_track.hpp"

namespace edgepipe {
namespace {

/// Counts a crossing as it happens, and the same object's next only once it is clear of the line.
/// So one that wavers there counts once.
class LineCounter final : public HostStage {
 public:
  void set_keys(const Arguments& arguments) override {
    const auto& line = arguments.get<Rows>("line");
    const auto anchor = arguments.get<Anchor>("anchor");
    if (line != line_ || anchor != anchor_) passages_.clear();
    line_ = line;
    anchor_ = anchor;
  }

  std::vector<Result> process(const Result& input) override {
    const Duration now = input.time.start;
    std::vector<Result> results;
    for (const Object& object : std::get<Objects>(input.value)) {
      if (object.is_predicted) continue;
      std::optional<Passage>& passage = passages_.at(object.id, input);
      if (object.came_from) has_crossed(passage, *object.came_from);
      if (!has_crossed(passage, object.bounds)) continue;
      const bool is_forward = across(position_of(object.bounds, anchor_)) > 0;
      ++(is_forward ? activity_.forward : activity_.back);
      activity_.latest = {now, now};
      results.push_back(
          {{},
           input.time,
           Event{.kind = Event::Kind::cross,
                 .object = object,
                 .crossing = Crossing{is_forward, activity_.forward, activity_.back}}});
    }
    activity_.next_from = now;
    results.push_back({{}, input.time, activity_});
    return results;
  }

 private:
  /// In sizes of the object's box. Its centre moves by 0.25 when half of it is hidden.
  static constexpr double kClearance = 0.4;

  struct Passage {
    Position position;
    bool side;                  ///< Where it counts as being: true where forward leads.
    bool is_clear = false;      ///< Whether it has been clear of the line since it got there.
    bool went_through = false;  ///< Whether it last changed sides between the line's ends.
    double size = 0;            ///< Its largest across the line, since it was last clear.
  };

  Position direction() const { return {line_[1][0] - line_[0][0], line_[1][1] - line_[0][1]}; }

  /// In proportion to the distance from the line, and positive where forward leads.
  double across(Position point) const {
    return direction().x * (point.y - line_[0][1]) - direction().y * (point.x - line_[0][0]);
  }

  /// For a step from one side to the other: the ends then lie on opposite sides of it.
  bool is_between_ends(Position from, Position to) const {
    const auto beside = [&](const std::vector<double>& end) {
      return (to.x - from.x) * (end[1] - from.y) - (to.y - from.y) * (end[0] - from.x);
    };
    return beside(line_[0]) * beside(line_[1]) <= 0;
  }

  bool has_crossed(std::optional<Passage>& known, const Bounds& box) const {
    const Position position = position_of(box, anchor_);
    const bool side = across(position) > 0;
    Passage& passage = known ? *known : known.emplace(Passage{position, side});
    if ((across(passage.position) > 0) != side)
      passage.went_through = is_between_ends(passage.position, position);
    passage.position = position;

    const double size =
        std::abs(direction().x) * box.height() + std::abs(direction().y) * box.width();
    passage.size = std::max(passage.size, size);
    const bool is_clear = std::abs(across(position)) > kClearance * passage.size;
    if (is_clear) passage.size = size;
    const bool has_changed = side != passage.side && (passage.is_clear || is_clear);
    passage.is_clear = is_clear || (passage.is_clear && !has_changed);
    if (has_changed) passage.side = side;
    return has_changed && passage.went_through;
  }

  Rows line_;
  Anchor anchor_ = Anchor::center;
  ByTrack<std::optional<Passage>> passages_;
  Activity activity_;
};

Stage configure_count(const Arguments& arguments) {
  const auto& line = arguments.get<Rows>("line");
  if (line[0] == line[1]) throw ArgumentError("line", "the two ends of 'line' must differ");
  for (const int axis : {0, 1}) {
    if (line[0][axis] == line[1][axis] && (line[0][axis] == 0 || line[0][axis] == 1))
      throw ArgumentError("line",
                          "nothing can cross a 'line' on the picture's edge; move it inward");
  }
  Stage stage = takes_only<Gives::tracks>(arguments);
  stage.figure = Figure{.line = line};
  return stage;
}

const StageRegistration kCountStage({
    .name = "count",
    .summary = "Gives an event when a tracked object crosses a line, and passes the picture on.",
    .details = "An object that wavers on the line [counts once](detection.md#count). Forward is "
               "downward over a line that is drawn from left to right.",
    .example = "line: [[0, 0.5], [1, 0.5]]",
    .parameters =
        {
            {"line",
             Tuples{"two points [x, y]", {2, 2}, 2, {0, 1}},
             {},
             "Its ends, in fractions of the picture.",
             true},
            objects_parameter(),
            {"anchor", Choice::of<Anchor>(), "center", "The point of a box that has to cross."},
        },
    .configure = configure_count,
    .keeps_places = true,
    .gives = Gives::events,
    .make_host_stage = make_host<LineCounter>,
    .example_after = {"detect", "track"},
});

}  // namespace
}  // namespace edgepipe
