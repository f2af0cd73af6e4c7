#include "graph/plan.hpp"

#include <algorithm>
#include <exception>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/arguments.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

void check_video_size(const VideoFormat& format, const OutputSpec& output) {
  const auto codec = output.options.get<VideoCodec>("codec");
  // GStreamer's MP4 muxer and x265 take nothing smaller.
  const int least = output.kind == OutputKind::mp4 || codec == VideoCodec::h265 ? 16 : 2;
  const int width = std::max(least, round_up(format.width, 2));
  const int height = std::max(least, round_up(format.height, 2));
  if (width == format.width && height == format.height) return;
  const bool small = std::min(format.width, format.height) < least;
  throw UsageError(
      origin_of(output.entry, "uri"),
      fmt::format("{} needs an even width and height{}, but '{}' would be {}x{}; add a stage "
                  "{{type: resize, width: {}, height: {}}}{}",
                  describe(codec), small ? fmt::format(" of {} or more", least) : "",
                  output.label(), format.width, format.height, width, height,
                  output.is_whole_file() ? ", or write .y4m or .png" : ""));
}

PlannedOutput plan_video(Recipe& recipe, const Picture& picture, const OutputSpec& output,
                         const CodecNeeds& codecs) {
  check_video_size(picture.format, output);
  const EncoderNeeds needs =
      codecs.of_encoder(output, with_pixels(picture.format, PixelFormat::nv12));
  return {output.name, as_one_of(recipe, picture, needs.formats), {}, needs.surface};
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
  throw UsageError(origin_of(output.entry, "input"),
                   fmt::format("'{}' gives no results to write to '{}'; make that output's input "
                               "an analysis stage, such as histogram",
                               output.input, output.label()));
}

PlannedOutput plan_output(Recipe& recipe, const Picture& picture, const OutputSpec& output,
                          const CodecNeeds& codecs) {
  switch (output.kind) {
    case OutputKind::mp4:
    case OutputKind::mkv:
    case OutputKind::ts:
    case OutputKind::rtsp:
    case OutputKind::udp: return plan_video(recipe, picture, output, codecs);
    case OutputKind::y4m: return {output.name, for_y4m(recipe, picture), {}};
    case OutputKind::png: return {output.name, for_png(recipe, picture), {}};
    case OutputKind::jpg: return {output.name, for_jpeg(recipe, picture), {}};
    case OutputKind::jsonl:
      return {output.name, {picture.format, {}}, findings_for(recipe, output)};
    case OutputKind::display:
    case OutputKind::gst: return {output.name, as_one_of(recipe, picture, kAnyWorkingFormat), {}};
    case OutputKind::null: break;
  }
  return {output.name, picture, {}};
}

Picture conformed(Recipe& recipe, const Picture& picture, VideoFormat format) {
  if (picture.format == format) return picture;
  const bool packed = format.pixels == PixelFormat::yuyv || format.pixels == PixelFormat::uyvy;
  if (packed) format.pixels = PixelFormat::nv12;
  Arguments size;
  size.set("width", format.width);
  size.set("height", format.height);
  size.set("method", "area");
  const Stage resize = find_named(stage_types(), "resize")->configure(size);
  return {format, convert(recipe, resize(recipe, picture), format).planes};
}

bool is_picture(const Buffer& buffer) {
  return buffer.role == BufferRole::source || buffer.role == BufferRole::pixels;
}

}  // namespace

int Plan::passes() const {
  return static_cast<int>(std::ranges::count_if(steps, [&](const Step& step) {
    return !step.is_transfer && is_picture(buffers[step.reads.front()]);
  }));
}

std::size_t Plan::transferred_bytes() const {
  std::size_t bytes = 0;
  for (const Step& step : steps) {
    if (!step.is_transfer) continue;
    for (const BufferId id : step.writes) {
      if (is_picture(buffers[id])) bytes += buffers[id].shape.samples();
    }
  }
  return bytes;
}

Plan make_plan(const Graph& graph, const std::string& source, const VideoFormat& format,
               MemoryMode mode, const CodecNeeds& codecs) {
  Recipe recipe;
  Plan plan;
  plan.source = recipe.add_picture(format, BufferRole::source);
  plan.source_in_surface = codecs.source_in_surface;
  plan.staged_format = codecs.fixed_format.value_or(format);
  std::map<std::string, Picture> pictures{
      {source, conformed(recipe, plan.source, plan.staged_format)}};

  for (const StageSpec& stage : graph.stages) {
    if (!pictures.contains(stage.input)) continue;
    recipe.begin(stage.name);
    try {
      pictures[stage.name] = stage.stage(recipe, pictures[stage.input]);
    } catch (const ArgumentError& error) {
      throw UsageError(origin_of(stage.entry, error.key()), error.what());
    }
    plan.stages.push_back({stage.name, pictures[stage.name]});
  }
  for (const OutputSpec& output : graph.outputs) {
    if (!pictures.contains(output.input)) continue;
    recipe.begin({});
    plan.outputs.push_back(plan_output(recipe, pictures[output.input], output, codecs));
  }

  for (const Buffer& buffer : recipe.buffers()) plan.buffers.push_back({buffer, Home::device});
  plan.steps = recipe.steps();
  place_buffers(plan, mode);
  return plan;
}

Plan make_plan_unseen(const Graph& graph, const SourceSpec& source, MemoryMode mode) {
  std::exception_ptr first_refusal;
  for (const auto& [width, height] : {std::pair{1920, 1080}, {640, 480}, {3840, 2160}}) {
    VideoFormat format{.width = source.options.find<int>("width").value_or(width),
                       .height = source.options.find<int>("height").value_or(height)};
    format.matrix =
        source.options.find<ColorMatrix>("matrix").value_or(customary_matrix(format.height));
    format.range = source.options.find<ColorRange>("range").value_or(ColorRange::limited);
    try {
      return make_plan(graph, source.name, format, mode);
    } catch (const UsageError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

}  // namespace edgepipe
