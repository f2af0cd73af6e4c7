#include "sources/source_spec.hpp"

#include <fmt/core.h>

#include "base/numbered_name.hpp"
#include "base/pending_file.hpp"
#include "base/text.hpp"
#include "keys/arguments.hpp"
#include "sources/source_type.hpp"

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

/// By rank.
std::vector<SourceType>& source_types() {
  static std::vector<SourceType> types;
  return types;
}

std::vector<std::string> source_schemes() {
  std::vector<std::string> schemes;
  for (const SourceType& type : source_types()) schemes = joined(std::move(schemes), type.schemes);
  return schemes;
}

const SourceType& source_type_of(const Uri& uri, const fs::path& folder) {
  for (const SourceType& type : source_types()) {
    if (uri.scheme().empty() ? type.takes_path != nullptr && type.takes_path(uri.path(folder))
                             : contains(type.schemes, uri.scheme()))
      return type;
  }
  return *std::ranges::find_if(source_types(), &SourceType::is_file);
}

void read_shared_keys(const Arguments& arguments, SourceSpec& spec) {
  spec.privacy = arguments.find<Polygons>("privacy").value_or(Polygons{});
  spec.stream_of = arguments.find<std::string>("stream_of").value_or("");
  spec.width = arguments.find<int>("width");
  spec.height = arguments.find<int>("height");
  spec.matrix = arguments.find<ColorMatrix>("matrix");
  spec.range = arguments.find<ColorRange>("range");
  spec.excerpt_length = arguments.find_duration("duration");
  spec.realtime = arguments.find<bool>("realtime");
  spec.loop = arguments.find<bool>("loop") == true;
  spec.deinterlace = arguments.get<bool>("deinterlace");
  spec.maps_tones = arguments.get<bool>("tone_map");
  spec.bayer = arguments.find<Bayer>("bayer");
  spec.bits = arguments.find<int>("bits");
  spec.alignment = arguments.get<Alignment>("alignment");
  spec.black_level = arguments.get<int>("black_level");
  spec.audio = arguments.find<bool>("audio");
  spec.decoder = arguments.find<CodecChoice>("decoder").value_or(spec.decoder);
  if (const std::optional first_frame = arguments.find_duration("first_frame_timeout")) {
    spec.timeouts = {*first_frame, from_seconds(arguments.get<double>("read_timeout")),
                     from_seconds(arguments.get<double>("max_retry_delay"))};
  }
}

void check_ending(const Node& entry, const SourceSpec& spec, Purpose purpose) {
  if (purpose == Purpose::serve && (!spec.is_endless() || spec.duration())) {
    const std::string key = spec.duration() ? "duration" : spec.type->ending_key;
    throw UsageError(origin_of(entry, key),
                     fmt::format("a source of the service never ends; remove '{}'", key));
  }
  if (!spec.loops()) return;
  if (spec.is_pipe()) throw UsageError(spec.origin, "a pipe cannot loop; save it to a file");
  if (spec.start()) {
    throw UsageError(origin_of(entry, "start"),
                     "a file that loops is played whole; remove 'start'");
  }
}

}  // namespace

Parameter privacy_parameter() {
  return {"privacy", Outlines{}, {}, "Filled with black before anything sees the picture."};
}

std::vector<Parameter> timeout_parameters() {
  const Quantity wait = Quantity::seconds(0.01, 600);
  return {{"first_frame_timeout", wait, kUsualFirstFrameSeconds,
           "From the start of an attempt to its first frame."},
          {"read_timeout", wait, 5.0, "From one frame to the next."},
          {"max_retry_delay", wait, to_seconds(Backoff::kUsualLimit),
           "The longest wait between two attempts."}};
}

std::vector<Parameter> video_mode_parameters(std::optional<Value> width,
                                             std::optional<Value> height,
                                             std::optional<Value> fps) {
  return {{"width", Integer{1, kMaxPictureSide}, std::move(width), "In pixels."},
          {"height", Integer{1, kMaxPictureSide}, std::move(height), "In pixels."},
          {"fps", Number{0.1, 1000}, std::move(fps), "Frames a second."}};
}

SourceRegistration::SourceRegistration(SourceType type) {
  type.parameters = joined(
      std::move(type.parameters),
      {{"matrix", Choice::of<ColorMatrix>(), {}, "Overrides the video's own tag."},
       {"range", Choice::of<ColorRange>(), {}, "Overrides the video's own tag."},
       {"duration", Quantity::seconds(0.001, kLongestExcerpt), {}, "Ends after this long."},
       {"deinterlace", Flag{}, true, "Deinterlaces the frames that are tagged as interlaced."},
       {"tone_map", Flag{}, true, "Brings HDR to BT.709."},
       {"bayer", Choice::of<Bayer>(), {}, "Takes a gray picture for a mosaic of these colours."},
       {"bits", Integer{8, 16}, {}, "How many of a 16-bit sample's bits are used."},
       {"alignment", Choice::of<Alignment>(), "low", "Which of its bits those are."},
       {"black_level", Integer{0, 32767}, 0,
        "The value that a gray or Bayer sensor gives for black."},
       {"audio", Flag{}, {}, "Takes its sound. Unset, a file's is taken and a camera's is not."},
       {"stream_of", Text{256}, {}, "Names the source that is the same camera's main stream."},
       privacy_parameter()});
  source_types().push_back(std::move(type));
  std::ranges::sort(source_types(), {},
                    [](const SourceType& one) { return std::tie(one.rank, one.schemes); });
}

std::vector<Parameter> all_source_parameters() {
  std::vector<Parameter> all;
  for (const SourceType& type : source_types()) all = joined(std::move(all), type.parameters);
  return all;
}

Polygons read_privacy(const Node& entry) {
  return read_arguments(entry, {privacy_parameter()}, names_of(entry.items), {})
      .find<Polygons>("privacy")
      .value_or(Polygons{});
}

SourceSpec read_source(const Node& entry, const fs::path& folder, Purpose purpose) {
  static const std::vector kKeysOfAny = distinct(names_of(all_source_parameters()));
  const std::string owner = fmt::format("source '{}'", entry.name);
  if (find_named(entry.items, "uri") == nullptr)
    refuse_unknown_keys(entry, joined(kKeysOfAny, {"uri"}), owner);
  const Uri uri(entry, "source", source_schemes());
  const SourceType& type = source_type_of(uri, folder);
  Arguments arguments = read_arguments(uri.without_outdated(type.parameters, kKeysOfAny),
                                       type.parameters, {"uri"}, owner);
  start_paths_at(folder, entry, type.parameters, arguments);
  const bool can_loop = find_named(type.parameters, "loop") != nullptr;
  if (purpose == Purpose::serve && can_loop && !arguments.find<bool>("loop").has_value())
    arguments.set("loop", true);

  SourceSpec spec;
  spec.name = entry.name;
  spec.origin = uri.origin();
  spec.type = &type;
  read_shared_keys(arguments, spec);
  spec.settings = type.configure({entry, uri, folder, purpose, arguments}, spec);
  if (const std::string written = uri.label_as_written(); !written.empty())
    spec.shown_uri = written;
  check_ending(entry, spec, purpose);
  arguments.erase("privacy");
  arguments.erase("stream_of");
  arguments.erase("realtime");  // `prefer_real_time` may yet change it.
  spec.arguments = std::move(arguments);
  return spec;
}

void preflight(const SourceSpec& source) {
  try {
    source.settings->check(source);
  } catch (const Error& error) {
    throw UsageError(source.origin, error.what());
  }
}

std::string SourceSpec::label() const {
  return shown_uri.empty() ? label_of_path(path) : shown_uri;
}

std::vector<fs::path> SourceSpec::files() const {
  const std::optional numbered = is_sequence ? NumberedName::parse(path) : std::nullopt;
  return numbered ? numbered->existing() : std::vector{path};
}

bool SourceSpec::is_file() const { return type->is_file; }
bool SourceSpec::is_camera() const { return type->is_camera; }
bool SourceSpec::is_described() const { return type->is_described; }

bool SourceSpec::is_pipe() const {
  std::error_code ignored;
  const bool may_be = path == "/dev/stdin" || path.parent_path() == "/dev/fd" ||
                      path.parent_path() == "/proc/self/fd" ||
                      lower_case(path.extension().string()) == ".y4m";
  return may_be && fs::is_other(path, ignored);
}

std::optional<Duration> SourceSpec::first_frame_timeout() const {
  return is_camera() || is_described() ? std::optional(timeouts.first_frame) : std::nullopt;
}

VideoFormat SourceSpec::likely_format(const PlaneShape& size) const {
  VideoFormat format{.width = width.value_or(size.width), .height = height.value_or(size.height)};
  format.matrix = matrix.value_or(customary_matrix(format.height));
  format.range = range.value_or(ColorRange::limited);
  return format;
}

bool SourceSpec::connects_like(const SourceSpec& other) const {
  return name == other.name && type == other.type && arguments == other.arguments &&
         realtime == other.realtime && path == other.path && location == other.location &&
         credentials == other.credentials && is_copied == other.is_copied &&
         is_decoded == other.is_decoded;
}

bool SourceSpec::shares_device_with(const SourceSpec& other) const {
  if (type != other.type || !type->is_exclusive) return false;
  return location.empty() ? same_file(path, other.path) : location == other.location;
}

}  // namespace edgepipe
