#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "base/document.hpp"
#include "keys/parameter.hpp"
#include "keys/purpose.hpp"
#include "media/codec.hpp"

namespace edgepipe {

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

OutputSpec read_output(const Node& entry, const std::filesystem::path& folder, Purpose purpose);

void preflight(const OutputSpec& output);

/// Refuses two outputs that cannot both be open, in one pipeline or in two.
void check_apart(const OutputSpec& earlier, const OutputSpec& later);

/// The `input` of a stage or output: one name or a list. Empty if it has none.
std::vector<std::string> read_inputs(const Node& entry, const Integer& count);

}  // namespace edgepipe
