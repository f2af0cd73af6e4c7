#include "stages/support/stage.hpp"
#include "stages/tracking/tracker.hpp"

namespace edgepipe {
namespace {

class Tracking final : public HostStage {
 public:
  void set_keys(const Arguments& arguments) override {
    settings_ = {arguments.get<double>("confidence"), arguments.get<int>("min_frames"),
                 from_seconds(arguments.get<double>("memory"))};
  }

  std::vector<Result> process(const Result& input) override {
    const auto& detections = std::get<Objects>(input.value);
    return {{{}, input.time, tracker_.update(detections, input.time.start, settings_)}};
  }

 private:
  Tracker::Settings settings_;
  Tracker tracker_;
};

const StageRegistration kTrackStage({
    .name = "track",
    .summary = "Follows objects from frame to frame, and gives each an id.",
    .details = "It goes by their boxes alone, so [a track](detection.md#track) outlives a change "
               "of class. It passes the picture on.",
    .example = "",
    .parameters =
        {
            objects_parameter(),
            {"confidence", Number{0, 1}, 0.5,
             "The score that begins a track. A lower one can still continue it."},
            {"min_frames", Integer{1, 100}, 3, "How often an object is seen before it gets an id."},
            {"memory", Quantity::seconds(0, 60), 2.5,
             "How long a moving object may be hidden, and keep its id."},
        },
    .configure = takes_only<Gives::objects>,
    .keeps_places = true,
    .gives = Gives::tracks,
    .make_host_stage = make_host<Tracking>,
    .example_after = {"detect"},
});

}  // namespace
}  // namespace edgepipe
