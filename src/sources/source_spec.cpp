#include "sources/source_spec.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/numbered_name.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "keys/arguments.hpp"
#include "keys/uri.hpp"
#include "sources/stream_spec.hpp"

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

struct Scheme {
  std::string_view name;
  SourceKind kind;
};

constexpr std::array<Scheme, 12> kSourceSchemes{{{"csi://", SourceKind::csi},
                                                 {"v4l2://", SourceKind::v4l2},
                                                 {"rtsp://", SourceKind::rtsp},
                                                 {"rtsps://", SourceKind::rtsps},
                                                 {"http://", SourceKind::http},
                                                 {"https://", SourceKind::https},
                                                 {"rtmp://", SourceKind::rtmp},
                                                 {"rtmps://", SourceKind::rtmps},
                                                 {"srt://", SourceKind::srt},
                                                 {"udp://", SourceKind::udp},
                                                 {"gst://", SourceKind::gst},
                                                 {"test://", SourceKind::test}}};

constexpr double kLongestExcerpt = 1000 * 3600;

std::vector<Parameter> declare(SourceKind kind) {
  const Parameter realtime{"realtime", Flag{}, {}, "Plays at its own speed, like a camera."};
  const Parameter loop{"loop", Flag{}, {}, "Plays at its own speed, over and over."};
  const Parameter decoder{"decoder", Choice::of<CodecChoice>(), "auto",
                          "Hardware, if it works, or else software."};
  const Parameter exposure{"exposure", Quantity::seconds(1e-6, 10), {}, "Automatic if left out."};
  const Parameter flip{"flip", Choice::of<Flip>(), {}, "Mirrors the picture."};
  const auto size = [](std::optional<Value> width, std::optional<Value> height,
                       std::optional<Value> fps) {
    return std::vector<Parameter>{
        {"width", Integer{1, kMaxPictureSide}, std::move(width), "In pixels."},
        {"height", Integer{1, kMaxPictureSide}, std::move(height), "In pixels."},
        {"fps", Number{0.1, 1000}, std::move(fps), "Frames a second."}};
  };
  const Quantity wait = Quantity::seconds(0.01, 600);
  const std::vector<Parameter> deadlines{{"first_frame_timeout", wait, kUsualFirstFrameSeconds,
                                          "From the start of an attempt to its first frame."},
                                         {"read_timeout", wait, 5.0, "From one frame to the next."},
                                         {"max_retry_delay", wait, to_seconds(Backoff::kUsualLimit),
                                          "The longest wait between two attempts."}};

  switch (kind) {
    case SourceKind::file:
      return {
          realtime,
          loop,
          decoder,
          {"start", Quantity::seconds(0, kLongestExcerpt), {}, "Leaves out what comes before."},
          {"fps", Number{0.001, 1000}, {}, "Shows the frames at this rate, whatever their times."},
          {"auto_rotate", Flag{}, true, "Applies its rotation or mirror tag."},
          {"keep_location",
           Flag{},
           {},
           "Copies where it was recorded. Unset, that is dropped with a warning."}};
    case SourceKind::test:
      return joined(
          size(1280, 720, 30.0),
          {{"frames", Integer{1, 1'000'000'000}, {}, "Makes this many, as fast as they are taken."},
           {"pattern", Choice{{"bars", "ball", "checkers", "noise"}}, "bars", "What moves."},
           {"format", Choice{{"gray", "nv12", "rgba", "i420", "yuyv", "uyvy", "rgb"}}, "nv12",
            "The pixel format."},
           realtime});
    case SourceKind::csi:
      return joined(joined(size(1920, 1080, 30.0), deadlines),
                    {{"mode", Integer{0, 255}, {}, "The sensor mode; the nearest if left out."},
                     {"gain", Number{1, 1000}, {}, "A factor; automatic if left out."},
                     exposure,
                     flip});
    case SourceKind::v4l2:
      return joined(joined(size({}, {}, {}), deadlines),
                    {{"format", Choice{{"nv12", "yuyv", "uyvy", "mjpeg"}}, {}, "What it sends."},
                     {"gain", Integer{0, 1'000'000}, {}, "In the camera's own units."},
                     exposure,
                     flip,
                     decoder});
    case SourceKind::gst: return joined(deadlines, {realtime, loop, decoder});
    default: return joined(joined(stream_parameters(kind), deadlines), {decoder});
  }
}

std::vector<std::string> keys_of_any_source() {
  return distinct(names_of(all_source_parameters()));
}

/// udev rules give cameras names of their own, which are links.
bool is_camera_path(const fs::path& path) {
  std::error_code ignored;
  const std::string name = path.lexically_normal();
  return name.starts_with("/dev/video") || name.starts_with("/dev/v4l/") ||
         fs::canonical(path, ignored).string().starts_with("/dev/video");
}

void read_location(const Node& entry, const Uri& uri, const fs::path& folder, SourceSpec& spec) {
  switch (spec.kind) {
    case SourceKind::file:
      spec.path = uri.is_standard_stream() ? "/dev/stdin" : uri.path(folder);
      return;
    case SourceKind::v4l2: spec.path = uri.path(folder); return;
    case SourceKind::test: return uri.require_nothing_more();
    case SourceKind::gst: spec.location = uri.description(); return;
    case SourceKind::csi:
      spec.location = uri.rest();
      if (const double rate = spec.options.get<double>("fps"); rate != std::floor(rate)) {
        throw UsageError(
            origin_of(entry, "fps"),
            fmt::format("a CSI camera's 'fps' must be a whole number, such as {}, since "
                        "NVIDIA's plugin cuts off the rest",
                        std::ceil(rate)));
      }
      if (!spec.location.empty() && spec.location.size() <= 2 &&
          spec.location.find_first_not_of("0123456789") == std::string::npos) {
        return;
      }
      uri.refuse("a camera's number must follow csi://, as in csi://0");
    default: read_stream(entry, uri, folder, spec);
  }
}

void make_endless(const Node& entry, SourceSpec& spec) {
  const bool can_loop = find_named(source_parameters(spec.kind), "loop") != nullptr;
  if (can_loop && !spec.options.find<bool>("loop")) spec.options.set("loop", true);
  const bool is_limited = spec.options.find<double>("duration").has_value();
  if (spec.is_endless() && !is_limited) return;
  const char* key = can_loop ? "loop" : "frames";
  if (is_limited) key = "duration";
  throw UsageError(origin_of(entry, key),
                   fmt::format("a source of the service never ends; remove '{}'", key));
}

bool names_a_sequence(const fs::path& path) {
  std::error_code ignored;
  return has_picture_extension(path) && NumberedName::parse(path) && !fs::exists(path, ignored);
}

void check_loop(const Node& entry, const SourceSpec& spec) {
  if (!spec.loops()) return;
  if (spec.is_pipe()) throw UsageError(spec.origin, "a pipe cannot loop; save it to a file");
  if (spec.options.find<double>("start")) {
    throw UsageError(origin_of(entry, "start"),
                     "a file that loops is played whole; remove 'start'");
  }
}

}  // namespace

bool has_picture_extension(const fs::path& file) {
  return contains(
      {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif", ".avif"},
      lower_case(file.extension().string()));
}

std::vector<fs::path> SourceSpec::files() const {
  const std::optional name = is_sequence ? NumberedName::parse(path) : std::nullopt;
  return name ? name->existing() : std::vector{path};
}

Parameter privacy_parameter() {
  return {"privacy", Outlines{}, {}, "Filled with black before anything sees the picture."};
}

VideoFormat SourceSpec::likely_format(const PlaneShape& size) const {
  VideoFormat format{.width = options.find<int>("width").value_or(size.width),
                     .height = options.find<int>("height").value_or(size.height)};
  format.matrix = options.find<ColorMatrix>("matrix").value_or(customary_matrix(format.height));
  format.range = options.find<ColorRange>("range").value_or(ColorRange::limited);
  return format;
}

bool SourceSpec::is_pipe() const {
  std::error_code ignored;
  const bool may_be = path == "/dev/stdin" || path.parent_path() == "/dev/fd" ||
                      path.parent_path() == "/proc/self/fd" ||
                      lower_case(path.extension().string()) == ".y4m";
  return may_be && fs::is_other(path, ignored);
}

std::string SourceSpec::label() const {
  if (!written_label.empty()) return written_label;
  if (is_on_network()) return without_likely_secrets(location);
  switch (kind) {
    case SourceKind::test: return "test://";
    case SourceKind::csi: return "csi://" + location;
    case SourceKind::gst: return label_of_description(location);
    default: return label_of_path(path);
  }
}

const std::vector<Parameter>& source_parameters(SourceKind kind) {
  static const auto kByKind = [] {
    std::array<std::vector<Parameter>, kSourceSchemes.size() + 1> all;
    for (std::size_t i = 0; i < all.size(); ++i) {
      all.at(i) = joined(
          declare(static_cast<SourceKind>(i)),
          {{"matrix", Choice::of<ColorMatrix>(), {}, "Overrides the video's own tag."},
           {"range", Choice::of<ColorRange>(), {}, "Overrides the video's own tag."},
           {"duration", Quantity::seconds(0.001, kLongestExcerpt), {}, "Ends after this long."},
           {"deinterlace", Flag{}, true, "Deinterlaces the frames that are tagged as interlaced."},
           {"audio", Flag{}, true, "Copies its sound, or warns where it cannot."},
           privacy_parameter()});
    }
    return all;
  }();
  return kByKind.at(static_cast<std::size_t>(kind));
}

std::vector<Parameter> all_source_parameters() {
  std::vector<Parameter> all = source_parameters(SourceKind::file);
  for (const Scheme& scheme : kSourceSchemes)
    all = joined(std::move(all), source_parameters(scheme.kind));
  return all;
}

Polygons read_privacy(const Node& entry) {
  return read_arguments(entry, {privacy_parameter()}, names_of(entry.items), {})
      .find<Polygons>("privacy")
      .value_or(Polygons{});
}

SourceSpec read_source(const Node& entry, const fs::path& folder, Purpose purpose) {
  const std::string owner = fmt::format("source '{}'", entry.name);
  if (find_named(entry.items, "uri") == nullptr) {
    refuse_unknown_keys(entry, joined(keys_of_any_source(), {"uri"}), owner);
  }
  const Uri uri(entry, "source", names_of(kSourceSchemes));
  SourceKind kind = is_camera_path(uri.path(folder)) ? SourceKind::v4l2 : SourceKind::file;
  if (const Scheme* scheme = find_named(kSourceSchemes, uri.scheme())) kind = scheme->kind;

  const std::vector<Parameter>& parameters = source_parameters(kind);
  const Node options = uri.without_outdated(parameters, keys_of_any_source());
  SourceSpec spec{entry.name, kind, read_arguments(options, parameters, {"uri"}, owner)};
  spec.origin = uri.origin();
  spec.written_label = uri.label_as_written();
  spec.privacy = spec.options.find<Polygons>("privacy").value_or(Polygons{});
  spec.options.erase("privacy");
  read_location(entry, uri, folder, spec);
  spec.is_sequence = purpose != Purpose::batch && names_a_sequence(spec.path);
  if (purpose == Purpose::serve) make_endless(entry, spec);
  check_loop(entry, spec);
  return spec;
}

}  // namespace edgepipe
