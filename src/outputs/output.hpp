#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/frame.hpp"
#include "base/pending_file.hpp"
#include "base/time.hpp"
#include "media/file_tags.hpp"
#include "outputs/encoding/encoder.hpp"
#include "outputs/output_spec.hpp"
#include "outputs/recording/deletion.hpp"

namespace edgepipe {

struct RecordedFiles {
  int count = 0;
  std::filesystem::path first = {};
  std::filesystem::path last = {};
};

struct OutputStatus {
  std::string codec = {};  ///< "H.264 (x264enc)"
  std::int64_t frames = 0;
  std::int64_t dropped = 0;
  std::int64_t failures = 0;
  std::uint64_t cpu_copied_bytes = 0;
  std::string error = {};  ///< Why it is down; empty while it is up.
  std::string alarm = {};  ///< What needs attention, although it is up.
  std::optional<int> viewers = {};
  std::optional<std::uint64_t> disk_bytes = {};
  std::int64_t files_deleted = 0;
  std::string sound = {};  ///< "AAC, copied"
  std::optional<int> clips = {};
  RecordedFiles files = {};
  std::string loss = {};  ///< That it has finished without some of its frames; fit for the user.
};

/// Takes frames or records, in order, from one thread. It keeps the planes, never a copy of them.
/// Once it has thrown, it is of no more use.
class Output {
 public:
  virtual ~Output() = default;

  /// Waits while the output is behind. `encoder` is the one that a compressed output's frame was
  /// planned for, and otherwise null.
  virtual void write(const Product& product, const std::shared_ptr<Encoder>& encoder) = 0;

  /// Of a ring, on the thread that feeds the device: where kernels are to draw a frame that `write`
  /// will then be given. Without planes if it has no such place.
  virtual Canvas lend(const VideoFormat& /*format*/, const MediaContext& /*context*/) { return {}; }

  /// Throws if it has failed since the last write.
  virtual void check() {}

  /// Has it begin to finish, if it can do that alone. Returns whether nothing is left running.
  virtual bool close() { return true; }

  /// Waits until everything is encoded and written. Throws if it was not.
  virtual void finish() = 0;

  // The rest is for any thread.

  /// For one that takes events: "connecting", "up" or "down" by the name of each of its cameras.
  virtual void set_camera_states(const std::map<std::string, std::string>& /*states*/) {}

  /// Whether more frames would be of no use to it.
  virtual bool has_enough() const { return false; }

  /// Makes a wait in `write` or `finish` end with an error.
  virtual void abort() {}

  virtual OutputStatus status() const = 0;
};

/// The file that an output's frames come from, if it has sound for them.
struct SoundSource {
  std::filesystem::path file;
  int tracks;
  bool is_excerpt;                    ///< Whether frames were left out before the first.
  std::optional<Duration> length;     ///< If the frames are known to end by then.
  std::function<bool()> reached_end;  ///< Asked after the last frame: whether none were after it.
};

using DeletionHandler = std::function<void(const Deletion&, const FrameTime&)>;

struct OutputSetting {
  bool live = false;  ///< Frames come in real time, and cannot be held up.

  /// Of a whole file. It must outlive the output.
  PendingFile* file = nullptr;

  /// Whether that file's frames cannot be had again, so that it has to survive a kill.
  bool irreplaceable = false;

  bool overwrite = false;  ///< For the files of a sequence, and a file's clips.
  std::optional<SoundSource> sound = {};
  FileTags tags = {};

  /// Whether one that `never_waits` is to mend its own failures, instead of throwing.
  bool retries = false;

  /// Whether the source does, so that a recording's files are results, which it never deletes.
  bool comes_to_an_end = false;

  DeletionHandler on_early_deletion = {};
  std::string pipeline = {};  ///< Its name, in the service.
};

/// Takes what it can before there is a picture, such as a port or a folder.
std::unique_ptr<Output> open_output(const OutputTarget& target, const OutputSetting& setting);

/// The frame must be gray, or full-range I420, and in host memory.
std::string encode_jpeg(const Frame& frame, int quality);

}  // namespace edgepipe
