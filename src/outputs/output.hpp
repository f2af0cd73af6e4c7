#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/pending_file.hpp"
#include "base/results.hpp"
#include "media/context.hpp"
#include "media/file_tags.hpp"

namespace edgepipe {

struct Packet;
class CameraSound;
class ResultLink;

/// How long a live output may take nothing before it counts as failed.
inline constexpr std::chrono::seconds kLivePatience{10};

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

/// What every output has. One thread writes to it, in order. Once it has thrown, it is of no more
/// use.
class Output {
 public:
  virtual ~Output() = default;

  /// Throws if it has failed. If it has a thread of its own, that calls this a few times a second.
  virtual void check() {}

  /// Has it begin to finish, if it can do that alone. Returns whether nothing is left running.
  virtual bool close() { return true; }

  /// Waits until everything is written. Throws if it was not.
  virtual void finish() {}

  // These two are for any thread.

  /// Ends a wait in `write` or `finish`.
  virtual void abort() {}

  virtual OutputStatus status() const = 0;
};

template <typename Taken>
class Sink : public Output {
 public:
  using Item = Taken;

  /// Waits while the output is behind.
  virtual void write(const Item& item) = 0;
};

/// It may keep a frame's planes, and never copies them.
class FrameSink : public Sink<Frame> {
 public:
  /// If it `lends_memory`, on the thread that feeds the device: where kernels are to draw a frame
  /// that `write` will then be given. Without planes if it has no such place.
  virtual Canvas lend(const VideoFormat& /*format*/, const MediaContext& /*context*/) { return {}; }
};

enum class Demand { nothing, frame, keyframe };

/// Its packets start with a keyframe, and it outlasts a change of encoder.
class PacketSink : public Sink<Packet> {
 public:
  /// Asked before each frame is encoded, on another thread than `write`'s. It must not wait. A
  /// shared encoder may give it more than it asks for, and a copy takes no notice.
  virtual Demand demand(const Frame& /*frame*/) { return Demand::frame; }
};

class ResultSink : public Sink<Result> {
 public:
  /// How those whose events it takes stand, whenever that changes.
  virtual void set_sources(const std::vector<EventSource>& /*sources*/) {}

  /// It has had the result of each frame that starts before this time.
  virtual void note_complete_until(Duration /*time*/) {}
};

/// The file that an output's frames come from, if it has sound for them.
struct SoundSource {
  std::filesystem::path file;
  int tracks;
  bool is_excerpt;                    ///< Whether frames were left out before the first.
  std::optional<Duration> length;     ///< If the frames are known to end by then.
  std::function<bool()> reached_end;  ///< Asked after the last frame: whether none were after it.
};

/// What an output is opened with, besides its keys.
struct OutputContext {
  std::string label = {};  ///< Its path or URI, fit to be shown.
  bool live = false;       ///< Frames come in real time, and cannot be held up.

  /// Of a whole file. It must outlive the output.
  PendingFile* file = nullptr;

  /// Whether that file's frames cannot be had again, so that it has to survive a kill.
  bool irreplaceable = false;

  bool is_recording = false;
  bool overwrite = false;  ///< For the files of a sequence, and a file's clips.
  std::optional<SoundSource> sound = {};
  FileTags tags = {};

  /// Whether one that `never_waits` is to mend its own failures, instead of throwing.
  bool retries = false;

  /// Whether the source does, so that a recording's files are results, which it never deletes.
  bool comes_to_an_end = false;

  std::function<void(const Deletion&, const FrameTime&)> on_early_deletion = {};
  std::shared_ptr<ResultLink> activity = {};       ///< Of the stage that `when` names.
  std::string pipeline = {};                       ///< Its name, in the service.
  std::shared_ptr<CameraSound> camera_sound = {};  ///< If it has one, its packets bring that.
  bool is_copy = false;  ///< Whether its packets are the source's own, and may begin at any time.

  /// Waits for a camera's next picture, as a JPEG with its masks. Empty if there is none.
  std::function<std::string(const std::string&)> take_picture = {};

  std::optional<std::chrono::seconds> patience() const {
    return live ? std::optional(kLivePatience) : std::nullopt;
  }
};

}  // namespace edgepipe
