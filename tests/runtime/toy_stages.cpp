#include "tests/runtime/toy_stages.hpp"

#include "kernels/composition/paint.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe::test {
namespace {

Stage configure_look(const Arguments& arguments) {
  Stage stage = [](Recipe& recipe, const Picture& input) {
    recipe.add_result(cropped(recipe, input, {0, 0, 2, 2}).planes[0], [](const ConstPlane& corner) {
      if (on_toy_look()) on_toy_look()();
      return Objects{{static_cast<double>(*corner.data), {}}};
    });
    return input;
  };
  stage.timing.most_per_second = arguments.get<double>("fps");
  return stage;
}

class ToyCounter final : public HostStage {
 public:
  std::vector<Result> process(const Result& input) override {
    return {{{}, input.time, Objects{{++count_, {}}}}};
  }

 private:
  double count_ = 0;
};

Stage taking_objects(Stage stage) {
  stage.takes = Takes{Gives::objects};
  return stage;
}

Stage configure_paint(const Arguments& /*arguments*/) {
  return taking_objects([](Recipe& recipe, Picture picture) {
    picture.planes[0] = recipe.add_plane(recipe.shape_of(picture.planes[0]));
    const auto paint = [](const Launch& launch) {
      const double score =
          launch.results.empty() ? 0 : std::get<Objects>(launch.results.back().value).at(0).score;
      kernels::fill(launch.stream, launch.out[0],
                    {static_cast<std::uint8_t>(std::min(score, 255.0))});
    };
    recipe.add_step({"paint", Access::stream, {}, {picture.planes[0]}, paint});
    return picture;
  });
}

StageType toy(const char* name, Stage (*configure)(const Arguments&), Gives gives,
              std::vector<Parameter> parameters = {},
              std::unique_ptr<HostStage> (*make_host_stage)(const HostContext&) = nullptr) {
  return {.name = name,
          .summary = {},
          .details = {},
          .example = {},
          .parameters = std::move(parameters),
          .configure = configure,
          .gives = gives,
          .make_host_stage = make_host_stage};
}

const StageRegistration kToyLook(toy("toy_look", configure_look, Gives::objects,
                                     {{"fps", Number{0.1, 1000}, 2.0, ""}}));
const StageRegistration kToyCount(toy(
    "toy_count", [](const Arguments& /*arguments*/) { return taking_objects({}); }, Gives::objects,
    {}, make_host<ToyCounter>));
const StageRegistration kToyPaint(toy("toy_paint", configure_paint, Gives::nothing));

}  // namespace

std::function<void()>& on_toy_look() {
  static std::function<void()> call;
  return call;
}

}  // namespace edgepipe::test
