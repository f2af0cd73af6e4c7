#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "keys/arguments.hpp"
#include "keys/purpose.hpp"
#include "keys/uri.hpp"
#include "outputs/encoding/encoder_keys.hpp"
#include "outputs/output.hpp"
#include "stages/support/recipe.hpp"

namespace edgepipe {

/// Takes what it can before there is a picture, such as a port or a folder. The service calls it
/// again after a failure.
template <typename Sink>
using Opener = std::function<std::unique_ptr<Sink>(const OutputContext&)>;

struct TakesFrames {
  Opener<FrameSink> open;

  /// Adds the steps that bring a picture into a format that it takes. If empty, it takes any.
  std::function<Picture(Recipe&, const Picture&)> convert = {};

  bool lends_memory = false;
  bool only_the_first = false;
};

struct TakesPackets {
  Opener<PacketSink> open;
  EncoderKeys encoder;
  std::optional<std::string> when = {};  ///< The stage whose events it records clips of.
  bool takes_camera_sound = true;
};

struct TakesResults {
  Opener<ResultSink> open;

  /// Whether it takes the events of all before its input, and not just what that input gives.
  bool all_events = false;
};

enum class FileUse {
  none,
  whole,       ///< One file, of one picture format, that a run writes from start to end.
  sequence,    ///< A `NumberedName`, with a file for each frame.
  continuous,  ///< A recording, or lines that are appended.
};

struct RecordingLimits {
  std::optional<std::uint64_t> max_disk;
  std::optional<Duration> max_age;
};

/// Something that no other output may have too, unless both give it one and the same `use`.
struct Claim {
  std::string what;
  std::string clash = "has the same URI";
  std::optional<std::string> use = {};
};

/// A configured output.
struct OutputSetup {
  std::variant<TakesFrames, TakesPackets, TakesResults> takes;
  std::string label = {};  ///< Its URI without secrets. If empty, its path or scheme is shown.
  FileUse file = FileUse::none;
  bool is_video = false;  ///< Whether users would miss the sound.

  /// Whether it cannot be slow, and so needs no thread to keep it from holding others up. Only such
  /// an output is asked to `lend`, or told how its events' sources stand.
  bool never_waits = false;

  bool needs_real_time = false;  ///< Whether it is watched as it is made.
  RecordingLimits limits = {};
  std::optional<Address> listens = {};
  std::vector<Claim> claims = {};

  /// Throws for what is plainly wrong, and opens nothing.
  std::function<void()> preflight = [] {};
};

/// One output of a pipeline file, with its keys checked.
struct OutputRequest {
  const Uri& uri;
  const Node& entry;
  std::string form;            ///< The one of its type's that the URI has.
  std::filesystem::path path;  ///< Empty unless that is an extension.
  Arguments arguments;
  Purpose purpose;

  /// For a kind of file that is never complete before its run ends.
  void refuse_in_service() const;
};

struct OutputType {
  std::vector<std::string> forms;  ///< Schemes such as "udp://", or extensions such as ".png".
  std::vector<Parameter> parameters;
  OutputSetup (*configure)(const OutputRequest&);  ///< May throw `UsageError`.
};

/// In the order of their first forms.
const std::vector<OutputType>& output_types();

/// Null if no output has that scheme or extension, in any case.
const OutputType* output_type_of(const std::string& form);

/// An output's file defines one of these to join `output_types`.
struct OutputRegistration {
  explicit OutputRegistration(OutputType type);
};

}  // namespace edgepipe
