#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "base/document.hpp"
#include "stages/support/parameter.hpp"

namespace edgepipe {

/// A service never ends, so its files loop, and its video files are recordings. In a batch each
/// path is that of one file, whatever is in its name.
enum class Purpose { run, serve, batch };

constexpr double kUsualFirstFrameSeconds = 20;

enum class VideoCodec { h264, h265 };

/// Which decoders or encoders may do the work.
enum class CodecChoice { any, hardware, software };

enum class Flip { none, horizontal, vertical, both };

template <>
inline constexpr std::array<std::string_view, 2> kNames<VideoCodec>{"h264", "h265"};
template <>
inline constexpr std::array<std::string_view, 3> kNames<CodecChoice>{"auto", "hardware",
                                                                     "software"};
template <>
inline constexpr std::array<std::string_view, 4> kNames<Flip>{"none", "horizontal", "vertical",
                                                              "both"};

inline bool allows(CodecChoice choice, bool hardware) {
  return choice != (hardware ? CodecChoice::software : CodecChoice::hardware);
}

/// "H.264"
std::string describe(VideoCodec codec);

/// From `rtsp` on, they are on a network.
enum class SourceKind {
  file,
  test,
  csi,
  v4l2,
  gst,
  rtsp,
  rtsps,
  http,
  https,
  rtmp,
  rtmps,
  srt,
  udp
};

struct SourceSpec {
  std::string name;
  SourceKind kind;
  Arguments options;                ///< By `source_parameters(kind)`.
  std::filesystem::path path = {};  ///< Of a file or a V4L2 device.
  std::string location = {};  ///< A sensor's number, a URL without credentials, or a description.
  Credentials credentials = {};
  Polygons privacy = {};
  Origin origin = {};
  bool is_sequence = false;        ///< Whether `path` is a `NumberedName` of pictures.
  std::string written_label = {};  ///< The label, if a `${NAME}` is part of it.
  Address address = {};            ///< The host and port of such a URL.

  /// The path or URI, fit to be shown.
  std::string label() const;

  bool is_on_network() const { return kind >= SourceKind::rtsp; }

  /// Whether it waits at its `address` for a sender.
  bool listens() const {
    return kind == SourceKind::udp ||
           (kind == SourceKind::srt && options.find<std::string>("mode") == "listener");
  }

  bool is_camera() const {
    return kind == SourceKind::csi || kind == SourceKind::v4l2 || is_on_network();
  }

  bool loops() const { return options.find<bool>("loop").value_or(false); }

  /// Those that it reads.
  std::vector<std::filesystem::path> files() const;

  /// The `fps` of a file; zero if it has none.
  Fraction forced_rate() const {
    const std::optional rate =
        kind == SourceKind::file ? options.find<double>("fps") : std::nullopt;
    return rate ? as_frame_rate(*rate) : Fraction{0, 1};
  }

  /// Whether it is Y4M that can be read only once.
  bool is_pipe() const;

  /// Whether its sound, if it has any, can go beside its frames.
  bool can_give_sound() const {
    return kind == SourceKind::file && !loops() && !options.find<double>("fps");
  }

  /// Whether it has to be held to its own speed.
  bool is_paced() const { return loops() || options.find<bool>("realtime").value_or(false); }

  /// Whether only a fault or a signal ends it.
  bool is_endless() const {
    return is_camera() || loops() || (kind == SourceKind::test && !options.find<int>("frames"));
  }

  /// Whether one connection serves both. Privacy is the plan's business.
  bool connects_like(const SourceSpec& other) const {
    return name == other.name && kind == other.kind && options == other.options &&
           path == other.path && location == other.location && credentials == other.credentials;
  }
};

const std::vector<Parameter>& source_parameters(SourceKind kind);

/// Those of every kind, one after the other.
std::vector<Parameter> all_source_parameters();

/// An inlet is no user's: it hands pictures to a junction.
enum class OutputKind {
  mp4,
  mkv,
  ts,
  y4m,
  png,
  jpg,
  jsonl,
  null,
  rtsp,
  udp,
  mqtt,
  mqtts,
  shm,
  display,
  gst,
  inlet
};

/// Where an output goes, and how. One that a reload leaves equal stays open.
struct OutputTarget {
  OutputKind kind = OutputKind::null;
  Arguments options;           ///< By `output_parameters(kind)`.
  std::filesystem::path path;  ///< Of a file.
  std::string
      location;     ///< A stream's path, a topic, a description, or a ring's or junction's name.
  Address address;  ///< To listen on, or to send to.
  Credentials credentials;
  bool is_continuous = false;  ///< For a file: a recording, or lines that are appended.
  bool is_sequence = false;  ///< Whether `path` is a `NumberedName`, with a picture for each frame.
  std::string written_label = {};  ///< The label, if a `${NAME}` is part of a URI.

  /// The path or URI, fit to be shown.
  std::string label() const;

  bool is_picture() const { return kind == OutputKind::png || kind == OutputKind::jpg; }
  bool is_still() const { return is_picture() && !is_sequence; }
  bool is_inlet() const { return kind == OutputKind::inlet; }
  bool is_broker() const { return kind == OutputKind::mqtt || kind == OutputKind::mqtts; }
  bool is_compressed() const { return options.find<VideoCodec>("codec").has_value(); }

  /// Whether it is one file, of one picture format, that a run writes from start to end.
  bool is_whole_file() const { return !path.empty() && !is_continuous && !is_sequence; }

  /// The stage whose events it records clips of, if it does.
  std::optional<std::string> when() const { return options.find<std::string>("when"); }

  bool holds_sound() const { return is_whole_file() && is_compressed(); }

  /// Whether it cannot be slow, and so needs no thread to keep it from holding others up.
  bool never_waits() const {
    return kind == OutputKind::null || kind == OutputKind::shm || is_broker();
  }

  /// Whether it is watched as it is made.
  bool needs_real_time() const {
    return kind == OutputKind::rtsp || kind == OutputKind::udp || kind == OutputKind::display ||
           kind == OutputKind::shm;
  }

  bool operator==(const OutputTarget&) const = default;
};

struct OutputSpec : OutputTarget {
  std::string name;
  std::string input;  ///< Empty until the graph is linked, unless it was given.
  Node entry;
  std::set<std::string> hears = {};    ///< The stages and sources whose events it takes.
  std::set<std::string> cameras = {};  ///< The sources among those.

  const OutputTarget& target() const { return *this; }

  /// If so, it takes nothing else.
  bool takes_events() const { return !hears.empty(); }

  /// Whether it is an earlier graph's output, though perhaps with another input.
  bool continues(const OutputSpec& old) const {
    return name == old.name && target() == old.target();
  }
};

const std::vector<Parameter>& output_parameters(OutputKind kind);

/// Those of every kind, one after the other.
std::vector<Parameter> all_output_parameters();

/// By its extension, in any case; nothing if no output writes such a file.
std::optional<OutputKind> output_kind_of(const std::filesystem::path& file);

/// Whether its extension is that of a picture which a source can read.
bool has_picture_extension(const std::filesystem::path& file);

/// `folder` is the pipeline file's: the paths written in it start there.
SourceSpec read_source(const Node& entry, const std::filesystem::path& folder, Purpose purpose);
OutputSpec read_output(const Node& entry, const std::filesystem::path& folder, Purpose purpose);

/// Of a source's entry, whatever else is in it.
Polygons read_privacy(const Node& entry);

/// Refuses two outputs that cannot both be open, in one pipeline or in two.
void check_apart(const OutputSpec& earlier, const OutputSpec& later);

/// The `input` of a stage or output: one name or a list. Empty if it has none.
std::vector<std::string> read_inputs(const Node& entry, const Integer& count);

}  // namespace edgepipe
