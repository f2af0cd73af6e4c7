#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "outputs/output_type.hpp"

namespace edgepipe {

struct OutputSpec : OutputSetup {
  std::string name;
  std::string input;  ///< Empty until the graph is linked, unless it was given.
  Node entry;
  std::filesystem::path path;  ///< Of a file.
  std::string target;          ///< Its whole URI or path, which may hold a secret.
  Arguments arguments;

  // Once the graph is linked.
  std::set<std::string> hears = {};             ///< The stages and sources whose events it takes.
  std::vector<EventSource> event_sources = {};  ///< Those, and the other outputs.
  std::string encoder = {};  ///< The first of the outputs that share its encoder.
  bool has_camera_sound = false;

  // Each is null unless it takes those.
  const TakesFrames* frames() const { return std::get_if<TakesFrames>(&takes); }
  const TakesPackets* packets() const { return std::get_if<TakesPackets>(&takes); }
  const TakesResults* results() const { return std::get_if<TakesResults>(&takes); }

  /// If so, it takes nothing else.
  bool takes_events() const { return !hears.empty(); }

  bool is_whole_file() const { return file == FileUse::whole; }
  bool is_still() const { return frames() != nullptr && frames()->only_the_first; }
  bool holds_sound() const { return file != FileUse::none && packets() != nullptr; }
  bool is_copy() const { return packets() != nullptr && packets()->encoder.copies; }
  bool is_recording() const { return file == FileUse::continuous && packets() != nullptr; }
  std::optional<std::string> when() const {
    return packets() != nullptr ? packets()->when : std::nullopt;
  }

  /// Whether it is an earlier graph's output, though perhaps with another input. It then stays
  /// open.
  bool continues(const OutputSpec& old) const {
    return name == old.name && target == old.target && arguments == old.arguments &&
           has_camera_sound == old.has_camera_sound;
  }
};

/// Those of every type, one after the other.
std::vector<Parameter> all_output_parameters();

/// `folder` is the pipeline file's: the paths written in it start there.
OutputSpec read_output(const Node& entry, const std::filesystem::path& folder, Purpose purpose);

/// Throws `UsageError` for what is plainly wrong, and opens nothing.
void preflight(const OutputSpec& output);

/// Refuses two outputs that cannot both be open, in one pipeline or in two.
void check_apart(const OutputSpec& earlier, const OutputSpec& later);

/// The `input` of a stage or output: one name or a list. Empty if it has none.
std::vector<std::string> read_inputs(const Node& entry, const Integer& count);

}  // namespace edgepipe
