#include "graph/plan.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/optimizer/optimizer.hpp"
#include "keys/arguments.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/deinterlacing.hpp"
#include "stages/support/layout.hpp"
#include "stages/support/polygons.hpp"
#include "stages/support/warping.hpp"

namespace edgepipe {
namespace {

/// The smallest size, from the picture's up, that the codec takes.
PlaneShape encodable_size(const VideoFormat& format, const OutputSpec& output) {
  const bool is_h265 = output.options.get<VideoCodec>("codec") == VideoCodec::h265;
  int least = is_h265 ? 16 : 2;
  // H.265's higher levels have no smaller blocks.
  if (is_h265 && std::max(format.width, format.height) > 4096) least = 32;
  return {std::max(least, round_up(format.width, 2)), std::max(least, round_up(format.height, 2))};
}

PlannedOutput plan_video(Recipe& recipe, Picture picture, const OutputSpec& output,
                         const CodecNeeds& codecs, std::vector<std::string>& caveats) {
  const VideoFormat asked = picture.format;
  if (const PlaneShape size = encodable_size(asked, output);
      size != PlaneShape{asked.width, asked.height}) {
    caveats.push_back(
        fmt::format("'{}' is padded from {}x{} to {}x{}, the next size that its {} can have",
                    output.label(), asked.width, asked.height, size.width, size.height,
                    describe(output.options.get<VideoCodec>("codec"))));
    picture =
        padded(recipe, as_one_of(recipe, picture, kAnyWorkingFormat), size.width, size.height);
  }
  const EncoderNeeds needs =
      codecs.of_encoder(output, with_pixels(picture.format, PixelFormat::nv12));
  VideoFormat format = nearest_of(picture.format, needs.formats);
  if (needs.standard_colors) format = in_standard_colors(format);
  return {output.name, convert(recipe, picture, format), {}, needs.surface};
}

Picture for_png(Recipe& recipe, const Picture& picture) {
  const PixelFormat color = picture.format.has_alpha ? PixelFormat::rgba : PixelFormat::rgb;
  return as_one_of(recipe, picture, {PixelFormat::gray, color});
}

/// JPEG has no tags: its colour is always full-range BT.601.
Picture for_jpeg(Recipe& recipe, const Picture& picture) {
  if (picture.format.pixels == PixelFormat::gray) return picture;
  VideoFormat format = with_pixels(picture.format, PixelFormat::i420);
  format.matrix = ColorMatrix::bt601;
  format.range = ColorRange::full;
  return convert(recipe, picture, format);
}

/// Y4M can tag the range, but its readers guess the matrix from the height.
Picture for_y4m(Recipe& recipe, const Picture& picture) {
  VideoFormat format = with_pixels(picture.format, PixelFormat::i420);
  if (!is_yuv(picture.format.pixels)) format.matrix = customary_matrix(format.height);
  return convert(recipe, picture, format);
}

Findings findings_for(const Recipe& recipe, const OutputSpec& output) {
  if (const Findings* findings = recipe.findings_of(output.input)) return *findings;
  throw UsageError(
      origin_of(output.entry, "input"),
      fmt::format("'{}' gives no results to write to '{}'; make that output's input "
                  "an analysis stage, such as histogram or motion, as -o STAGE=FILE does",
                  output.input, output.label()));
}

PlannedOutput plan_output(Recipe& recipe, const Picture& picture, const OutputSpec& output,
                          const CodecNeeds& codecs, std::vector<std::string>& caveats) {
  if (output.takes_events()) return {output.name, {picture.format, {}}, {}};
  switch (output.kind) {
    case OutputKind::mp4:
    case OutputKind::mkv:
    case OutputKind::ts:
    case OutputKind::rtsp:
    case OutputKind::udp: return plan_video(recipe, picture, output, codecs, caveats);
    case OutputKind::y4m: return {output.name, for_y4m(recipe, picture), {}};
    case OutputKind::png: return {output.name, for_png(recipe, picture), {}};
    case OutputKind::jpg: return {output.name, for_jpeg(recipe, picture), {}};
    case OutputKind::jsonl:
      return {output.name, {picture.format, {}}, findings_for(recipe, output)};
    case OutputKind::display:
    case OutputKind::gst: return {output.name, as_one_of(recipe, picture, kAnyWorkingFormat), {}};
    case OutputKind::shm:
      return {output.name,
              as_one_of(recipe, picture, {output.options.get<PixelFormat>("format")}),
              {},
              false,
              /*in_ring=*/true};
    case OutputKind::mqtt:
    case OutputKind::mqtts:
    case OutputKind::inlet:
    case OutputKind::null: break;
  }
  return {output.name, picture, {}};
}

/// No conversion makes yuyv or uyvy.
Picture in_fixed_format(Recipe& recipe, const Picture& picture, VideoFormat format) {
  const bool packed = format.pixels == PixelFormat::yuyv || format.pixels == PixelFormat::uyvy;
  if (packed) format.pixels = PixelFormat::nv12;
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
    if (is_interlaced) {
      // Or what is hidden would reach the rows around it.
      picture = fill_polygons(recipe_, picture, as_stored(source.privacy, orientation), {});
      picture = deinterlaced(recipe_, picture);
    }
    if (orientation != Orientation{}) {
      picture = reoriented(recipe_, picture, orientation);
      format = picture.format;
    }
    plan_.shown = fill_polygons(recipe_, picture, source.privacy, {});
    set_head(source.name, plan_.shown, format);
  }

  void start_at(const StageSpec& junction, const std::vector<Part>& parts) {
    for (const std::string& input : junction.inputs) pictures_[input] = {Part{}.format, {}};
    for (const auto& [name, is_present, format] : parts) {
      pictures_[name] =
          is_present ? recipe_.add_picture(format, BufferRole::source) : Picture{format, {}};
      plan_.source.planes = joined(plan_.source.planes, pictures_[name].planes);
    }
    const Picture result = add_stage(junction);
    plan_.source.format = result.format;
    set_head(junction.name, result, result.format);
  }

  Plan finish(const std::string& head, MemoryMode mode) {
    for (const StageSpec& stage : graph_.stages) {
      if (stage.head == head && !stage.is_junction()) pictures_[stage.name] = add_stage(stage);
    }
    recipe_.begin({});
    for (const OutputSpec* output : graph_.outputs_of(head)) {
      plan_.outputs.push_back(
          plan_output(recipe_, pictures_[output->input], *output, codecs_, plan_.caveats));
    }
    for (const Buffer& buffer : recipe_.buffers()) plan_.buffers.push_back({buffer, Home::device});
    plan_.steps = recipe_.steps();
    plan_.facts = recipe_.facts();
    plan_.watches = recipe_.watches();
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
  void set_head(const std::string& name, const Picture& picture, const VideoFormat& own_format) {
    plan_.staged_format = codecs_.fixed_format.value_or(own_format);
    pictures_[name] = plan_.staged_format == own_format
                          ? picture
                          : in_fixed_format(recipe_, picture, plan_.staged_format);
  }

  Picture add_stage(const StageSpec& stage) {
    Inputs inputs;
    for (const std::string& name : stage.inputs) inputs.push_back({name, pictures_[name]});
    recipe_.begin(stage.name);
    try {
      plan_.stages.push_back({stage.name, stage.stage.plan(recipe_, inputs)});
    } catch (const ArgumentError& error) {
      throw StageRefusal(origin_of(stage.entry, error.key()), error);
    }
    return plan_.stages.back().picture;
  }

  const Graph& graph_;
  const CodecNeeds& codecs_;
  Recipe recipe_;
  Plan plan_;
  std::map<std::string, Picture> pictures_;
};

}  // namespace

bool Plan::keeps_state() const {
  return std::ranges::find(buffers, BufferRole::kept, &Buffer::role) != buffers.end();
}

Plan make_plan(const Graph& graph, const std::string& source, const VideoFormat& format,
               MemoryMode mode, const CodecNeeds& codecs) {
  Planner planner(graph, codecs);
  planner.start_at(*find_named(graph.sources, source), format);
  return planner.finish(source, mode);
}

Plan make_plan(const Graph& graph, const StageSpec& junction, const std::vector<Part>& parts,
               MemoryMode mode, const CodecNeeds& codecs) {
  Planner planner(graph, codecs);
  planner.start_at(junction, parts);
  return planner.finish(junction.name, mode);
}

}  // namespace edgepipe
