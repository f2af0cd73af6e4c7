#pragma once

#include "keys/uri.hpp"
#include "sources/source_spec.hpp"

namespace edgepipe {

inline constexpr double kLongestExcerpt = 1000 * 3600;

class SourceBin;
struct BinContext;
struct MediaContext;

/// What a type of source carries from one connection to the next.
class SourceRecovery {
 public:
  virtual ~SourceRecovery() = default;

  /// May change what is opened, or throw if it is too early.
  virtual void before_attempt(SourceSpec& spec) = 0;
  virtual void note_success() = 0;
  virtual void note_failure(const std::string& /*cause*/) {}

  /// Whether it goes by the number of failures, so that attempts must not come faster than usual.
  virtual bool counts_attempts() const { return false; }
};

/// The values of one type's own keys, and the way to open it.
class SourceSettings {
 public:
  virtual ~SourceSettings() = default;

  /// Adds its elements to the pipeline, and links them to the importer.
  virtual std::unique_ptr<SourceBin> add_bin(const BinContext& context) const = 0;

  /// Throws for what is plainly wrong, and opens nothing.
  virtual void check(const SourceSpec& /*spec*/) const {}

  /// A better cause for a failure to start than its elements gave. They are gone by now.
  virtual std::optional<std::string> diagnose(const SourceSpec& /*spec*/,
                                              const MediaContext& /*media*/) const {
    return std::nullopt;
  }

  virtual std::unique_ptr<SourceRecovery> make_recovery(const SourceSpec& /*spec*/) const {
    return nullptr;
  }
};

/// For a type whose bin is simply constructed from its settings.
template <typename Bin, typename Settings>
struct SettingsFor final : Settings {
  std::unique_ptr<SourceBin> add_bin(const BinContext& context) const override {
    return std::make_unique<Bin>(context, *this);
  }
};

/// A source as the pipeline file has it.
struct SourceEntry {
  const Node& node;
  const Uri& uri;
  const std::filesystem::path& folder;
  Purpose purpose;
  Arguments& arguments;  ///< Two ways to write one value are to be made equal here.
};

struct SourceType {
  int rank;  ///< Its place in messages and in the schema.
  std::vector<std::string> schemes;
  std::vector<Parameter> parameters;  ///< Besides those that every type has.

  /// Reads the URI and its own keys. The spec has the shared ones already.
  std::unique_ptr<SourceSettings> (*configure)(const SourceEntry&, SourceSpec&);

  /// For a URI without a scheme. What no type takes is a file.
  bool (*takes_path)(const std::filesystem::path&) = nullptr;

  bool is_file = false;
  bool is_camera = false;
  bool is_described = false;
  bool is_exclusive = false;        ///< Whether its device can be opened only once.
  std::string ending_key = "loop";  ///< The one that decides whether it ends.
};

/// A source's file defines one of these.
struct SourceRegistration {
  explicit SourceRegistration(SourceType type);
};

// Keys that several types have. Their values are in the spec, but for `fps`.
inline const Parameter kRealtimeKey{
    "realtime", Flag{}, {}, "Plays at its own speed, like a camera."};
inline const Parameter kLoopKey{"loop", Flag{}, {}, "Plays at its own speed, over and over."};
inline const Parameter kDecoderKey{"decoder", Choice::of<CodecChoice>(), "auto",
                                   "Hardware, if it works, or else software."};
std::vector<Parameter> timeout_parameters();
std::vector<Parameter> video_mode_parameters(std::optional<Value> width,
                                             std::optional<Value> height, std::optional<Value> fps);

}  // namespace edgepipe
