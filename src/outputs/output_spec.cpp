#include "outputs/output_spec.hpp"

#include <array>

#include <fmt/core.h>

#include "base/numbered_name.hpp"
#include "base/pending_file.hpp"
#include "base/text.hpp"
#include "keys/access.hpp"
#include "keys/arguments.hpp"
#include "keys/uri.hpp"
#include "media/gst/pipeline.hpp"
#include "outputs/mqtt/broker_spec.hpp"
#include "outputs/mqtt/connection.hpp"

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

struct Form {
  std::string_view name;
  OutputKind kind;
};

constexpr std::array<Form, 8> kExtensions{{{".mp4", OutputKind::mp4},
                                           {".mkv", OutputKind::mkv},
                                           {".ts", OutputKind::ts},
                                           {".y4m", OutputKind::y4m},
                                           {".png", OutputKind::png},
                                           {".jpg", OutputKind::jpg},
                                           {".jpeg", OutputKind::jpg},
                                           {".jsonl", OutputKind::jsonl}}};

constexpr std::array<Form, 8> kOutputSchemes{{{"rtsp://", OutputKind::rtsp},
                                              {"udp://", OutputKind::udp},
                                              {"mqtt://", OutputKind::mqtt},
                                              {"mqtts://", OutputKind::mqtts},
                                              {"shm://", OutputKind::shm},
                                              {"display://", OutputKind::display},
                                              {"gst://", OutputKind::gst},
                                              {"null://", OutputKind::null}}};

constexpr int kServerPort = 8554;

const std::vector<Parameter>& recording_parameters() {
  constexpr double kDay = 24 * 3600;
  static const std::vector<Parameter> kRecording{
      {"segment", Quantity::seconds(1, kDay), {}, "The length of each file of a recording."},
      {"max_disk", Quantity::bytes(1e5, 1e15), {}, "Its oldest files are deleted past this."},
      {"max_age", Quantity::seconds(1, 36500 * kDay), {}, "Its files are deleted at this age."}};
  return kRecording;
}

std::vector<Parameter> clip_parameters() {
  return {{"when", Text{256}, {}, "Records only during this stage's events."},
          {"pre_roll", Quantity::seconds(0, 120), {}, "A clip starts at least this long before."},
          {"post_roll", Quantity::seconds(0, 3600), {}, "It ends at least this long after."}};
}

std::vector<std::string> keys_of_any_output() {
  return distinct(names_of(all_output_parameters()));
}

OutputKind kind_of(const Uri& uri, const fs::path& folder) {
  if (const Form* scheme = find_named(kOutputSchemes, uri.scheme())) return scheme->kind;
  if (uri.is_standard_stream()) return OutputKind::y4m;
  const fs::path path = uri.path(folder);
  if (const std::optional kind = output_kind_of(path)) return *kind;
  const std::string written = uri.label_as_written();
  uri.refuse(
      fmt::format("cannot tell what to write to '{}'; end its name with one of {}, or use "
                  "null://",
                  written.empty() ? label_of_path(path) : written, join(names_of(kExtensions))));
}

void refuse_keys_of_other_kinds(const Node& entry, OutputKind kind, const std::string& owner) {
  for (const Node& option : entry.items) {
    if (find_named(output_parameters(kind), option.name) != nullptr) continue;
    std::vector<std::string> takers;
    const auto add_takers = [&](const auto& forms) {
      for (const Form& form : forms) {
        if (find_named(output_parameters(form.kind), option.name)) takers.emplace_back(form.name);
      }
    };
    add_takers(kExtensions);
    add_takers(kOutputSchemes);
    if (takers.empty()) continue;
    throw UsageError(option.origin, fmt::format("'{}' is for {}, which {} is not", option.name,
                                                join(takers), owner));
  }
}

/// An encoder aims at a bit rate or at a quality. One given with --set replaces the file's other.
void keep_one_aim(Node& entry) {
  const Node* bitrate = find_named(entry.items, "bitrate");
  const Node* quality = find_named(entry.items, "quality");
  if (bitrate == nullptr || quality == nullptr) return;
  if (bitrate->from_command_line == quality->from_command_line) {
    throw UsageError(quality->origin, "give either 'bitrate' or 'quality', not both");
  }
  const std::string replaced = bitrate->from_command_line ? "quality" : "bitrate";
  std::erase_if(entry.items, [&](const Node& option) { return option.name == replaced; });
}

void read_rtsp(const Uri& uri, OutputSpec& spec) {
  const NetworkUri url = uri.network(kServerPort, "rtsp://127.0.0.1:8554/camera");
  const bool is_plain = lower_case(url.path).find_first_not_of(
                            "abcdefghijklmnopqrstuvwxyz0123456789-_.~/") == std::string::npos;
  if (url.path.empty() || url.path.ends_with('/') || !is_plain) {
    uri.refuse("end it with a name of letters, digits and - _ . ~ as in rtsp://127.0.0.1:8554/cam");
  }
  spec.address = url.address;
  spec.location = url.path;
  spec.credentials = read_credentials(spec.entry, spec.options, url.credentials);
  check_listener(uri.origin(), spec.address, spec.credentials, spec.options.get<bool>("public"));
}

void read_udp(const Uri& uri, OutputSpec& spec) {
  const NetworkUri url = uri.network(0, "udp://127.0.0.1:5000");
  if (url.path.size() > 1 || !url.credentials.empty()) {
    uri.refuse("udp:// takes only a host and a port, as in udp://127.0.0.1:5000");
  }
  spec.address = url.address;
}

void read_ring(const Uri& uri, OutputSpec& spec) {
  constexpr std::size_t kLongestName = 200;
  spec.location = uri.rest();
  if (!spec.location.empty() && spec.location.size() <= kLongestName &&
      lower_case(spec.location).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") ==
          std::string::npos)
    return;
  uri.refuse(
      fmt::format("a name of up to {} letters, digits and - _ . must follow, as in shm://frames",
                  kLongestName));
}

void read_file(const Uri& uri, const fs::path& folder, Purpose purpose, OutputSpec& spec) {
  spec.path = uri.is_standard_stream() ? "/dev/stdout" : uri.path(folder);
  spec.is_sequence = purpose == Purpose::run && spec.is_picture() && NumberedName::parse(spec.path);
  for (const char* roll : {"pre_roll", "post_roll"}) {
    if (spec.when() || !spec.options.find<double>(roll)) continue;
    throw UsageError(origin_of(spec.entry, roll),
                     fmt::format("'{}' is for clips; add 'when', as in when: motion", roll));
  }
  spec.is_continuous = purpose == Purpose::serve || spec.when() ||
                       std::ranges::any_of(recording_parameters(), [&](const Parameter& parameter) {
                         return spec.options.find<double>(parameter.name).has_value();
                       });
  if (!spec.is_continuous || spec.is_compressed() || spec.kind == OutputKind::jsonl) return;
  uri.refuse(fmt::format(
      "the service writes no {} file, nor does a preview; record to .mp4, .mkv or .ts, and fetch "
      "pictures from /api/pipelines/NAME/snapshot.jpg",
      std::ranges::find(kExtensions, spec.kind, &Form::kind)->name));
}

/// Why the two cannot both be served; empty if they can.
std::string clash_of_streams(const OutputSpec& earlier, const OutputSpec& later) {
  if (earlier.address.port != later.address.port) return "";
  if (earlier.address != later.address) {
    const bool overlap = earlier.address.is_any() || later.address.is_any();
    return overlap ? "has this port on another address; give both the same" : "";
  }
  if (earlier.location == later.location) return "has the same URI";
  const bool same_user = earlier.credentials.user == later.credentials.user;
  return same_user && earlier.credentials != later.credentials
             ? "has this port and user with another password"
             : "";
}

}  // namespace

std::optional<OutputKind> output_kind_of(const fs::path& file) {
  const Form* extension = find_named(kExtensions, lower_case(file.extension().string()));
  return extension != nullptr ? std::optional(extension->kind) : std::nullopt;
}

std::string OutputTarget::label() const {
  if (!written_label.empty()) return written_label;
  if (!path.empty()) return path.string();
  if (is_inlet()) return location;
  if (kind == OutputKind::gst) return label_of_description(location);
  const std::string scheme(std::ranges::find(kOutputSchemes, kind, &Form::kind)->name);
  return scheme + (address.port == 0 ? "" : address.text()) + (is_broker() ? "/" : "") + location;
}

const std::vector<Parameter>& output_parameters(OutputKind kind) {
  static const std::vector<Parameter> kEncoder{
      {"codec", Choice::of<VideoCodec>(), "h264", "The compression standard."},
      {"quality", Integer{1, 100}, {}, "Higher is better, and larger."},
      {"bitrate", Quantity::bits_per_second(1e4, 1e8), {}, "Aims at this instead of a quality."},
      {"keyframe_interval", Quantity::seconds(0.001, 60), {}, "The time from one to the next."},
      {"encoder", Choice::of<CodecChoice>(), "auto", "Hardware, if it works, or else software."}};
  static const std::vector kVideoFile =
      joined(joined(kEncoder, recording_parameters()), clip_parameters());
  static const std::vector kRtsp = joined(kEncoder, listener_parameters());
  static const std::vector<Parameter> kJpeg{
      {"quality", Integer{1, 100}, 95, "Higher is better, and larger."}};
  static const std::vector kMqtt = broker_parameters(/*over_tls=*/false);
  static const std::vector kMqtts = broker_parameters(/*over_tls=*/true);
  static const std::vector<Parameter> kRing{
      {"format", Choice{{"rgb", "bgr", "gray", "nv12"}}, "rgb", "The pixel format."},
      {"frames", Integer{1, 64}, 4, "How many of the newest can be read at any time."}};
  static const std::vector<Parameter> kNone;
  switch (kind) {
    case OutputKind::mp4:
    case OutputKind::mkv:
    case OutputKind::ts: return kVideoFile;
    case OutputKind::rtsp: return kRtsp;
    case OutputKind::udp: return kEncoder;
    case OutputKind::mqtt: return kMqtt;
    case OutputKind::mqtts: return kMqtts;
    case OutputKind::shm: return kRing;
    case OutputKind::jpg: return kJpeg;
    default: return kNone;
  }
}

std::vector<Parameter> all_output_parameters() {
  std::vector<Parameter> all;
  for (const OutputKind kind :
       {OutputKind::mp4, OutputKind::rtsp, OutputKind::mqtts, OutputKind::shm})
    all = joined(std::move(all), output_parameters(kind));
  return all;
}

OutputSpec read_output(const Node& entry, const fs::path& folder, Purpose purpose) {
  const std::string owner = fmt::format("output '{}'", entry.name);
  refuse_unknown_keys(entry, joined(keys_of_any_output(), {"uri", "input"}), owner);

  const Uri uri(entry, "output", names_of(kOutputSchemes));
  OutputSpec spec{{}, entry.name, join(read_inputs(entry, {1, 1})), entry};
  spec.kind = kind_of(uri, folder);
  if (!uri.scheme().empty()) spec.written_label = uri.label_as_written();
  const std::vector<Parameter>& parameters = output_parameters(spec.kind);
  Node options = uri.without_outdated(parameters, keys_of_any_output());
  refuse_keys_of_other_kinds(options, spec.kind, owner);
  keep_one_aim(options);
  spec.options = read_arguments(options, parameters, {"uri", "input"}, owner);
  switch (spec.kind) {
    case OutputKind::rtsp: read_rtsp(uri, spec); break;
    case OutputKind::udp: read_udp(uri, spec); break;
    case OutputKind::mqtt:
    case OutputKind::mqtts: read_broker(uri, folder, spec); break;
    case OutputKind::shm: read_ring(uri, spec); break;
    case OutputKind::gst: spec.location = uri.description(); break;
    case OutputKind::display:
    case OutputKind::null: uri.require_nothing_more(); break;
    default: read_file(uri, folder, purpose, spec);
  }
  return spec;
}

void preflight(const OutputSpec& output) {
  try {
    if (output.kind == OutputKind::gst) gst::check_description(output.location, GST_PAD_SINK);
    if (output.is_broker()) mqtt::check(output);
  } catch (const Error& error) {
    throw UsageError(origin_of(output.entry, "uri"), error.what());
  }
}

void check_apart(const OutputSpec& earlier, const OutputSpec& later) {
  if (earlier.kind != later.kind) return;
  std::string clash;
  if (later.kind == OutputKind::rtsp) clash = clash_of_streams(earlier, later);
  if (later.kind == OutputKind::udp && earlier.address == later.address) clash = "has the same URI";
  if (later.kind == OutputKind::shm && earlier.location == later.location)
    clash = "has the same URI";
  if (later.is_broker() && shares_client_id(earlier, later))
    clash = "has the same broker and 'client_id'";
  const auto is_many_files = [](const OutputSpec& spec) {
    return spec.is_continuous || spec.is_sequence;
  };
  if (is_many_files(earlier) && is_many_files(later) && same_file(earlier.path, later.path)) {
    clash = "has the same path";
  }
  if (clash.empty()) return;
  throw UsageError(
      origin_of(later.entry, "uri"),
      fmt::format("output '{}' at {} {}", earlier.name, origin_of(earlier.entry, "uri"), clash));
}

std::vector<std::string> read_inputs(const Node& entry, const Integer& count) {
  const Node* input = find_named(entry.items, "input");
  if (input == nullptr) return {};
  std::vector<std::string> names;
  for (const Node& item : input->kind == Node::Kind::list ? input->items : std::vector{*input})
    names.push_back(item.text());
  if (std::ssize(names) >= count.min && std::ssize(names) <= count.max && !contains(names, ""))
    return names;
  if (count.max == 1) input->refuse("the name of one source or stage");
  throw UsageError(input->origin,
                   fmt::format("'input' must be a list of {}{} names of sources or stages",
                               count.min == count.max ? "" : "up to ", count.max));
}

}  // namespace edgepipe
