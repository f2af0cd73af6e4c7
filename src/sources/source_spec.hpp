#pragma once

#include <filesystem>
#include <memory>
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

class SourceSettings;
struct SourceType;

/// These values are for the types that have no keys for them: files and test patterns.
struct SourceTimeouts {
  Duration first_frame = std::chrono::minutes(1);
  Duration read = std::chrono::minutes(1);
  Duration max_retry_delay = Backoff::kUsualLimit;
};

struct SourceSpec {
  std::string name;
  Origin origin;
  const SourceType* type = nullptr;
  std::shared_ptr<const SourceSettings> settings;  ///< What only its type knows.
  Arguments arguments;                             ///< Only for `connects_like`.

  // The keys that several types share.
  Polygons privacy;
  std::string stream_of;  ///< The source that is its camera's main stream, if it is another.
  std::optional<int> width;
  std::optional<int> height;
  std::optional<ColorMatrix> matrix;
  std::optional<ColorRange> range;
  std::optional<Duration> excerpt_length;
  std::optional<bool> realtime;
  bool loop = false;
  bool deinterlace = true;
  bool maps_tones = true;
  std::optional<Bayer> bayer;
  std::optional<int> bits;
  Alignment alignment = Alignment::low;
  int black_level = 0;
  std::optional<bool> audio;
  CodecChoice decoder = CodecChoice::any;
  SourceTimeouts timeouts;

  // What its type's `configure` finds.
  std::filesystem::path path;  ///< Of a file or a V4L2 device.
  bool is_sequence = false;    ///< Whether `path` is a `NumberedName` of pictures.
  std::string location;        ///< A sensor's number, a URL without credentials, or a description.
  Credentials credentials;
  std::string shown_uri;  ///< The label, unless that is the path.
  std::string identity;   ///< Which stream it is, if the label does not say. It may be secret.
  std::optional<Duration> excerpt_start;
  Fraction file_rate{0, 1};
  bool listens = false;  ///< Whether it waits for a sender.
  bool never_ends = false;
  bool is_network = false;
  bool ignores_rotation = false;

  // What its graph wants of it.
  bool is_copied = false;  ///< Whether an output takes its own packets.
  bool is_decoded = true;  ///< Whether anything else takes its picture.

  /// The path or URI, fit to be shown.
  std::string label() const;

  /// Those that it reads.
  std::vector<std::filesystem::path> files() const;

  bool is_file() const;
  bool is_camera() const;

  /// Whether it is the user's own GStreamer elements, which may or may not be live.
  bool is_described() const;

  /// Whether it is Y4M that can be read only once.
  bool is_pipe() const;

  bool loops() const { return loop; }

  /// Whether it has to be held to its own speed.
  bool is_paced() const { return loop || realtime.value_or(false); }

  /// Whether only a fault or a signal ends it.
  bool is_endless() const { return is_camera() || loop || never_ends; }

  /// The `fps` of a file; zero if it has none.
  Fraction forced_rate() const { return file_rate; }

  /// Whether its sound, if it has any, can go beside its frames.
  bool can_give_sound() const { return is_file() && !loop && file_rate.numerator == 0; }

  /// Nobody is to be listened to unasked.
  bool has_camera_sound() const { return is_network && audio == true; }

  /// Whether it may have H.264 or H.265.
  bool may_have_packets() const { return is_network || is_described() || is_file(); }

  std::optional<Duration> start() const { return excerpt_start; }
  std::optional<Duration> duration() const { return excerpt_length; }

  /// Nothing if its type has no such key.
  std::optional<Duration> first_frame_timeout() const;

  /// What it asks for, with this size where it asks for none.
  VideoFormat likely_format(const PlaneShape& size) const;

  /// For one that is watched as it is made, unless the user has said otherwise.
  void prefer_real_time() {
    if (!is_endless() && !realtime) realtime = true;
  }

  /// Whether one connection serves both. Privacy is the plan's business.
  bool connects_like(const SourceSpec& other) const;

  /// Whether both need a device that can be opened only once.
  bool shares_device_with(const SourceSpec& other) const;
};

/// Those of every type, one after the other.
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
