#include "graph/plan.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/masks.hpp"
#include "graph/optimizer/optimizer.hpp"
#include "kernels/composition/copy.hpp"
#include "keys/arguments.hpp"
#include "outputs/encoding/encoder.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/deep_pictures.hpp"
#include "stages/support/deinterlacing.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/polygons.hpp"
#include "stages/support/warping.hpp"

namespace edgepipe {
namespace {

[[noreturn]] void refuse_without_results(const Graph& graph, const OutputSpec& output) {
  std::vector<std::string> givers;
  for (const StageSpec& stage : graph.stages) {
    if (stage.type->gives != Gives::nothing && stage.name != output.input)
      givers.push_back(stage.name);
  }
  throw UsageError(
      origin_of(output.entry, "input"),
      fmt::format("'{}' gives no results to write to '{}'; make that output's input "
                  "{}, as -o STAGE=FILE does",
                  output.input, output.label,
                  givers.empty() ? "an analysis stage, such as detect, histogram or motion"
                                 : (givers.size() > 1 ? "one of " : "") + join(givers)));
}

PlannedOutput plan_encoder(Recipe& recipe, Picture picture, const Graph& graph,
                           const OutputSpec& first, const CodecNeeds& codecs,
                           std::vector<std::string>& caveats) {
  picture.format.original = {};  // Or a moved crop would restart the encoder.
  const VideoFormat asked = picture.format;
  const VideoCodec codec = first.packets()->encoder.codec;
  if (const PlaneShape size = encodable_size(asked, codec);
      size != PlaneShape{asked.width, asked.height}) {
    for (const OutputSpec& output : graph.outputs) {
      if (output.encoder != first.name) continue;
      caveats.push_back(fmt::format(
          "'{}' is padded from {}x{} to {}x{}, the next size that its {} can have", output.label,
          asked.width, asked.height, size.width, size.height, describe(codec)));
    }
    picture =
        padded(recipe, as_one_of(recipe, picture, kAnyWorkingFormat), size.width, size.height);
  }
  const EncoderNeeds needs =
      codecs.of_encoder(first, with_pixels(picture.format, PixelFormat::nv12));
  VideoFormat format = nearest_of(picture.format, needs.formats);
  if (needs.standard_colors) format = in_standard_colors(format);
  return {
      .name = first.name, .picture = convert(recipe, picture, format), .in_surface = needs.surface};
}

PlannedOutput plan_frames(Recipe& recipe, Picture picture, const OutputSpec& output) {
  const TakesFrames& takes = *output.frames();
  if (!takes.lends_memory) picture.format.original = {};
  return {.name = output.name,
          .picture = takes.convert ? takes.convert(recipe, picture) : picture,
          .in_ring = takes.lends_memory};
}

/// No conversion makes yuyv or uyvy.
Picture in_fixed_format(Recipe& recipe, const Picture& picture, VideoFormat format) {
  const bool packed = format.pixels == PixelFormat::yuyv || format.pixels == PixelFormat::uyvy;
  if (packed) format.pixels = PixelFormat::nv12;
  if (format.pixels == PixelFormat::gray16 && picture.format.pixels == format.pixels) {
    if (plane_shapes(picture.format) == plane_shapes(format)) return {format, picture.planes};
    throw Error(
        fmt::format("its 16-bit pictures change from {} to {}; give each size by itself, as "
                    "'edgepipe batch' does",
                    describe(format), describe(picture.format)));
  }
  return conformed(recipe, picture, format);
}

/// Where polygons of the upright picture lie before it is turned.
Polygons as_stored(Polygons polygons, Orientation orientation) {
  for (Rows& polygon : polygons) {
    for (std::vector<double>& point : polygon) {
      if (orientation.transposes) std::swap(point[0], point[1]);
      if (orientation.mirrors_x) point[0] = 1 - point[0];
      if (orientation.mirrors_y) point[1] = 1 - point[1];
    }
  }
  return polygons;
}

class Planner {
 public:
  Planner(const Graph& graph, const CodecNeeds& codecs) : graph_(graph), codecs_(codecs) {}

  void start_at(const SourceSpec& source, VideoFormat format) {
    const Orientation orientation = std::exchange(format.orientation, {});
    const bool is_interlaced = std::exchange(format.is_interlaced, false);
    Picture picture = plan_.source = recipe_.add_picture(format, BufferRole::source);
    plan_.source_in_surface = codecs_.source_in_surface;
    const Polygons hidden = as_stored(source.privacy, orientation);
    picture = unpacked(recipe_, picture, source.maps_tones, hidden);
    format = picture.format;
    if (is_interlaced) {
      // Or what is hidden would reach the rows around it.
      picture = deinterlaced(recipe_, fill_polygons(recipe_, picture, hidden, {}));
    }
    if (orientation != Orientation{}) {
      picture = reoriented(recipe_, picture, orientation);
      format = picture.format;
    }
    plan_.shown = fill_polygons(recipe_, picture, source.privacy, {});
    set_input(source.name, plan_.shown, format);
  }

  void start_at(const StageSpec& first, const std::vector<Part>& parts) {
    for (const LinkSpec& link : first.links) pictures_[link.name] = {Part{}.format, {}};
    for (const auto& [name, format, on_device] : parts) {
      pictures_[name] =
          on_device.empty() ? Picture{format, {}} : recipe_.add_picture(format, BufferRole::source);
      plan_.source.planes = joined(plan_.source.planes, pictures_[name].planes);
      on_device_ = joined(std::move(on_device_), on_device);
    }
    const Picture result = add_stage(first);
    plan_.source.format = result.format;
    set_input(first.name, result, result.format);
  }

  Plan finish(const std::string& lane, MemoryMode mode) {
    for (const StageSpec& stage : graph_.stages) {
      if (stage.lane == lane && stage.name != lane && stage.stage.has_steps())
        pictures_[stage.name] = add_stage(stage);
    }
    for (const auto& [picture, taker] : graph_.links_from(lane)) {
      recipe_.begin(taker->name);
      if (taker->stage.measure) taker->stage.measure(recipe_, pictures_[picture]);
    }
    recipe_.begin({});
    add_outputs(lane);
    add_results(lane);
    for (const Buffer& buffer : recipe_.buffers()) plan_.buffers.push_back({buffer, Home::device});
    for (std::size_t i = 0; i < plan_.source.planes.size(); ++i)
      plan_.buffers[plan_.source.planes[i]].comes_on_device =
          on_device_.empty() ? plan_.source_in_surface : on_device_[i];
    plan_.steps = recipe_.steps();
    // A recorded launch would keep the first frame's results for ever.
    const StageSpec* first = find_named(graph_.stages, lane);
    for (Step& step : plan_.steps) {
      if (first != nullptr && (!first->takes_from.empty() || first->stage.measure) &&
          step.owner == lane)
        step.follows_time = true;
    }
    plan_.is_optimized = graph_.is_optimized;
    place_buffers(plan_, mode);
    plan_.plain_steps = plan_.steps;
    if (plan_.is_optimized) {
      optimizer::optimize(plan_, mode);
    } else {
      optimizer::leave_plain(plan_);
    }
    return std::move(plan_);
  }

 private:
  void set_input(const std::string& name, const Picture& picture, const VideoFormat& own_format) {
    plan_.staged_format = codecs_.fixed_format.value_or(own_format);
    pictures_[name] = plan_.staged_format == own_format
                          ? picture
                          : in_fixed_format(recipe_, picture, plan_.staged_format);
  }

  Picture add_stage(const StageSpec& stage) {
    Inputs inputs;
    for (const std::string& name : stage.inputs)
      inputs.push_back({name, pictures_[graph_.picture_of(name)]});
    for (const std::string& name : stage.figures) {
      inputs.front().figures.push_back(
          find_named(graph_.stages, name)->stage.figure.value_or(Figure{}));
      inputs.front().figures.back().name = name;
    }
    recipe_.begin(stage.name);
    try {
      plan_.stages.push_back({stage.name, stage.stage.plan(recipe_, inputs)});
    } catch (const ArgumentError& error) {
      throw StageRefusal(origin_of(stage.entry, error.key()), error);
    }
    Picture& made = plan_.stages.back().picture;
    // After any other move, this picture is the one that results are mapped back to.
    const auto moves_things = stage.type->moves_things;
    if (moves_things != nullptr && moves_things(stage.arguments) && !stage.type->keeps_original)
      made.format.original = {};
    return made;
  }

  void add_outputs(const std::string& lane) {
    const std::vector<const OutputSpec*> outputs = graph_.outputs_of(lane);
    for (const OutputSpec* output : outputs) {
      if (output->frames() == nullptr && output->encoder != output->name) continue;
      const Picture& picture = pictures_[graph_.picture_of(output->input)];
      plan_.outputs.push_back(
          output->frames() != nullptr
              ? plan_frames(recipe_, picture, *output)
              : plan_encoder(recipe_, picture, graph_, *output, codecs_, plan_.caveats));
      plan_.outputs.back().masks = masks_over(graph_, output->input);
    }
    for (const auto& [picture, taker] : graph_.links_from(lane)) {
      if (find_named(plan_.links, picture) == nullptr)
        plan_.links.push_back({picture, pictures_[picture], masks_over(graph_, picture)});
      if (taker->stage.timing.window) copy_source_planes(find_named(plan_.links, picture)->picture);
    }
    plan_.keeps_last_picture = std::ranges::all_of(outputs, &OutputSpec::is_copy) &&
                               plan_.links.empty() && graph_.picture_of(lane) == lane;
  }

  /// For a link whose frames wait long: a camera or a decoder may have few buffers.
  void copy_source_planes(Picture& picture) {
    for (BufferId& id : picture.planes) {
      if (recipe_.buffers()[id].role != BufferRole::source) continue;
      const BufferId source = std::exchange(id, recipe_.add_plane(recipe_.shape_of(id)));
      recipe_.add_step({"copy for the next lane",
                        Access::stream,
                        {source},
                        {id},
                        for_each_plane(kernels::copy_in_strips)});
    }
  }

  void add_results(const std::string& lane) {
    std::set<std::string> taken;
    for (const StageSpec& stage : graph_.stages) {
      taken.insert(stage.takes_from);
      if (stage.type->make_host_stage != nullptr || stage.type->gives == Gives::objects ||
          (stage.stage.measure && stage.lane != lane))
        taken.insert(stage.name);
    }
    for (const OutputSpec& output : graph_.outputs) {
      if (output.results() == nullptr || output.takes_events()) continue;
      const StageSpec* stage = find_named(graph_.stages, output.input);
      if ((stage != nullptr ? stage->lane : output.input) != lane ||
          !taken.insert(output.input).second)
        continue;
      if (find_named(recipe_.results(), output.input) != nullptr) continue;
      refuse_without_results(graph_, output);
    }
    for (const ResultReader& reader : recipe_.results()) {
      if (taken.contains(reader.name)) plan_.results.push_back(reader);
      if (!reader.buffer) plan_.fixed_results.push_back({reader.name, {}, reader.read({})});
    }
  }

  const Graph& graph_;
  const CodecNeeds& codecs_;
  Recipe recipe_;
  Plan plan_;
  std::map<std::string, Picture> pictures_;
  std::vector<bool> on_device_;  ///< For each plane of the parts.
};

}  // namespace

bool Plan::keeps_state() const {
  return std::ranges::find(buffers, BufferRole::kept, &Buffer::role) != buffers.end();
}

bool Plan::may_wait() const {
  return std::ranges::any_of(steps, [](const Step& step) { return !!step.wait_until_ready; });
}

bool Plan::wait_until_ready(Duration patience) const {
  return std::ranges::all_of(steps, [&](const Step& step) {
    return !step.wait_until_ready || step.wait_until_ready(patience);
  });
}

Plan make_plan(const Graph& graph, const std::string& source, const VideoFormat& format,
               MemoryMode mode, const CodecNeeds& codecs) {
  Planner planner(graph, codecs);
  planner.start_at(*find_named(graph.sources, source), format);
  return planner.finish(source, mode);
}

Plan make_plan(const Graph& graph, const StageSpec& first, const std::vector<Part>& parts,
               MemoryMode mode, const CodecNeeds& codecs) {
  Planner planner(graph, codecs);
  planner.start_at(first, parts);
  return planner.finish(first.name, mode);
}

}  // namespace edgepipe
