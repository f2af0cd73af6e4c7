#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "base/document.hpp"
#include "base/time.hpp"
#include "keys/parameter.hpp"
#include "keys/purpose.hpp"
#include "media/codec.hpp"

namespace edgepipe {

constexpr double kUsualFirstFrameSeconds = 20;

enum class Flip { none, horizontal, vertical, both };

template <>
inline constexpr std::array<std::string_view, 4> kNames<Flip>{"none", "horizontal", "vertical",
                                                              "both"};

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

  bool is_file() const { return kind == SourceKind::file; }

  /// Whether it is the user's own GStreamer elements, which may or may not be live.
  bool is_described() const { return kind == SourceKind::gst; }

  std::optional<Duration> start() const { return time_of("start"); }
  std::optional<Duration> duration() const { return time_of("duration"); }
  std::optional<Duration> first_frame_timeout() const { return time_of("first_frame_timeout"); }

  std::optional<Duration> time_of(const char* key) const {
    const std::optional seconds = options.find<double>(key);
    return seconds ? std::optional(from_seconds(*seconds)) : std::nullopt;
  }

  /// What it asks for, with this size where it asks for none.
  VideoFormat likely_format(const PlaneShape& size) const;

  /// For one that is watched as it is made, unless the user has said otherwise.
  void prefer_real_time() {
    if (!is_endless() && !options.find<bool>("realtime")) options.set("realtime", true);
  }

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

/// Whether its extension is that of a picture which a source can read.
bool has_picture_extension(const std::filesystem::path& file);

/// `folder` is the pipeline file's: the paths written in it start there.
SourceSpec read_source(const Node& entry, const std::filesystem::path& folder, Purpose purpose);

Parameter privacy_parameter();

/// Of a source's entry, whatever else is in it.
Polygons read_privacy(const Node& entry);

/// Throws `UsageError` for what is plainly wrong, and opens nothing: a file that is not there, or a
/// GStreamer description that does not parse.
void preflight(const SourceSpec& source);

}  // namespace edgepipe
