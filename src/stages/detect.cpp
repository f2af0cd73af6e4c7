#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kernels/composition/paint.hpp"
#include "stages/detection/labels.hpp"
#include "stages/detection/model.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

using kernels::FoundBoxes;

static_assert(FoundBoxes::kMost == kMostObjects);

/// Boxes of two classes that overlap by more are one object, whose class is in doubt.
constexpr double kSameObjectOverlap = 0.7;

ClassNames names_for(const Arguments& arguments, const ModelFile& file, const ModelFormat& format) {
  const std::optional path = arguments.find<std::string>("labels");
  ClassNames names = path ? read_labels(*path) : labels_in_model(file);
  if (names.empty() && format.layout == Layout::yunet) return {"face"};
  const std::optional classes = format.classes();
  // DETR's list may end with its class for no object.
  const bool names_none = format.layout == Layout::detr && std::ssize(names) - 1 == classes;
  if (names.empty() || !classes || std::ssize(names) == *classes || names_none) return names;
  throw ArgumentError(path ? "labels" : "model",
                      fmt::format("'{}' names {} classes, but as {} the model has {}",
                                  path.value_or(file.path.string()), names.size(),
                                  name_of(format.layout), *classes));
}

/// A byte for each class; none if all are wanted.
std::vector<std::uint8_t> wanted_classes(const Names& asked, const ClassNames& names, int classes) {
  std::vector<std::uint8_t> wanted;
  const auto add = [&](std::size_t label) {
    wanted.resize(std::max(wanted.size(), label + 1));
    wanted[label] = 1;
  };
  for (const std::string& name : asked) {
    bool is_known = false;
    for (std::size_t label = 0; label < names.size(); ++label) {
      if (lower_case(names[label]) != lower_case(name)) continue;
      add(label);
      is_known = true;
    }
    if (is_known) continue;
    const double number = to_number(name);
    if (number >= 0 && number < classes && number == std::floor(number)) {
      add(static_cast<std::size_t>(number));
      continue;
    }
    throw ArgumentError(
        "classes",
        fmt::format("the model has no class '{}'; {}", name,
                    names.empty() ? fmt::format("it does not name them, so set 'labels', or give "
                                                "numbers from 0 to {}",
                                                classes - 1)
                                  : suggest(name, names)));
  }
  return wanted;
}

/// What one plan has of the model. It is set before the first frame.
struct ModelUse {
  std::shared_ptr<LoadedModel> model;
  std::unique_ptr<DeviceEvent> ready;
  std::unique_ptr<DeviceEvent> done;
};

struct Detect {
  std::shared_ptr<Model> model;
  ModelFormat format;
  std::shared_ptr<const ClassNames> names;
  std::vector<std::uint8_t> wanted;
  kernels::Selection selection;

  Picture operator()(Recipe& recipe, const Picture& input) const {
    const Picture picture = as_one_of(recipe, input, kAnyWorkingFormat);
    const Rectangle area = format.area_for(picture.format);
    const auto use = std::make_shared<ModelUse>();
    const BufferId found = recipe.add_data<FoundBoxes>();
    BufferIds reads = picture.planes;
    if (!wanted.empty()) reads.push_back(recipe.add_constant(wanted.data(), wanted.size()));
    recipe.add_step(
        {.operation = "run the model",
         .access = Access::gather,
         .reads = reads,
         .writes = {found},
         .work = launcher(use, picture, area),
         .follows_time = true,
         .prepare =
             [use, model = model](Device& device) {
               *use = {model->on(device), device.create_event(EventUse::ordering),
                       device.create_event(EventUse::waiting)};
             },
         .wait_until_ready =
             [use](Duration patience) { return use->model->wait_until_loaded(patience); }});
    recipe.add_result(found, [use, area, names = names](const ConstPlane& data) {
      return result_of(*reinterpret_cast<const FoundBoxes*>(data.data), *use->model, area, *names);
    });
    return input;
  }

  Launcher launcher(const std::shared_ptr<ModelUse>& use, const Picture& picture,
                    const Rectangle& area) const {
    return [use, area, chosen = selection, planes = picture.planes.size(),
            encoding = encoding_of(picture.format)](const Launch& launch) {
      if (launch.queue == nullptr) {
        launch.stream.launch([] {}, 4);  // The tensor, the model's graph, and two for the boxes.
        return;
      }
      LoadedModel::Job job{{launch.in[0], planes == 2 ? launch.in[1] : ConstPlane{}, encoding},
                           area,
                           chosen,
                           launch.out_as<FoundBoxes>(0),
                           use->ready.get(),
                           use->done.get()};
      if (launch.in.size() > planes) {
        job.selection.wanted = launch.in.back().data;
        job.selection.wanted_size = launch.in.back().width;
      }
      use->ready->record(*launch.queue);
      if (use->model->detect(job)) return;
      constexpr int kCountBytes = sizeof FoundBoxes::count;
      kernels::fill(launch.stream, {{kCountBytes, 1}, launch.out[0].data, kCountBytes}, {0x80});
    };
  }

  static ResultValue result_of(const FoundBoxes& found, const LoadedModel& model,
                               const Rectangle& area, const ClassNames& names) {
    if (found.count == FoundBoxes::kInvalid) {
      return Failure{
          "the model gave numbers that are not finite, or scores that are not from 0 to 1"};
    }
    if (found.count < 0) return Failure{model.failure(), /*ends_file=*/true};
    const auto x = [&](double place) { return (place - area.x) / area.width; };
    const auto y = [&](double place) { return (place - area.y) / area.height; };
    Objects objects;
    for (const kernels::ScoredBox& box : std::span(found.boxes, found.count)) {
      objects.push_back(
          {box.score, Bounds{x(box.left), y(box.top), x(box.right), y(box.bottom)}.clipped(),
           box.label < std::ssize(names) ? names[box.label] : std::to_string(box.label)});
    }
    return objects;
  }
};

Stage configure_detect(const Arguments& arguments) {
  const auto file = ModelFile::read(arguments.get<std::string>("model"),
                                    arguments.find<int>("width"), arguments.find<int>("height"));
  const ModelFormat format = format_of(*file, arguments.find<Layout>("layout"));
  const auto model = Model::shared(file, format, arguments.find<Provider>("provider"));
  const auto names = std::make_shared<const ClassNames>(names_for(arguments, *file, format));
  const int classes = format.classes().value_or(names->empty() ? kMostModelClasses
                                                               : static_cast<int>(names->size()));
  const double overlap = format.has_duplicates ? arguments.get<double>("overlap") : 1;

  Stage stage =
      Detect{model,
             format,
             names,
             wanted_classes(arguments.find<Names>("classes").value_or(Names{}), *names, classes),
             {static_cast<float>(arguments.get<double>("confidence")), static_cast<float>(overlap),
              static_cast<float>(std::max(overlap, kSameObjectOverlap))}};
  stage.timing.most_per_second = arguments.find<double>("fps").value_or(Timing::kEveryFrame);
  stage.gives_some_classes = !arguments.find<Names>("classes").value_or(Names{}).empty();
  stage.provider = [model] {
    const std::optional provider = model->provider();
    return provider ? name_of(*provider) : "";
  };
  return stage;
}

const StageRegistration kDetectStage({
    .name = "detect",
    .summary = "Finds objects with your own ONNX model, and passes the picture on.",
    .details = "It needs ONNX Runtime. [Detection](detection.md) tells how to get that, and a "
               "model. A slow model lowers a camera's rate of detection, and not its frame rate.",
    .example = "model: yolo.onnx, classes: [person], fps: 10",
    .parameters =
        {
            {"model", Path{}, {}, "The .onnx file.", true},
            {"layout", Choice::of<Layout>(), {}, "Its family, where its outputs do not tell."},
            {"classes", NameList{}, {}, "Those to give, by name or number; all if left out."},
            {"labels", Path{}, {}, "A file with the classes' names, if the model lacks them."},
            {"confidence", Number{0.01, 1}, 0.3, "The lowest score to give."},
            {"overlap", Number{0, 1}, 0.45,
             "Of two boxes of one class that overlap by more, the worse goes."},
            {"fps", Number{0.1, 1000}, {}, "How often it looks; at every frame if left out."},
            {"width",
             Integer{1, ModelFile::kLargestSide},
             {},
             "Of the model's input, if the model leaves that open; then 640 if left out."},
            {"height", Integer{1, ModelFile::kLargestSide}, {}, "Likewise."},
            {"provider",
             Choice::of<Provider>(),
             {},
             "What runs the model. If left out, the first of these that works."},
        },
    .configure = configure_detect,
    .keeps_places = true,
    .gives = Gives::objects,
    .file_keys = {"layout", "width", "height", "provider"},
});

}  // namespace
}  // namespace edgepipe
