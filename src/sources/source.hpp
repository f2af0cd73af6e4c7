#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/frame.hpp"
#include "media/context.hpp"
#include "media/file_tags.hpp"
#include "sources/source_spec.hpp"

namespace edgepipe {

struct SourceCounts {
  std::int64_t dropped = 0;            ///< Frames of a live source that were not read in time.
  std::int64_t damaged = 0;            ///< Pictures that came cut off, and were left out.
  std::uint64_t cpu_copied_bytes = 0;  ///< Copied or converted after the decoder.

  SourceCounts& operator+=(const SourceCounts& other) {
    dropped += other.dropped;
    damaged += other.damaged;
    cpu_copied_bytes += other.cpu_copied_bytes;
    return *this;
  }
};

enum class SourceState { connecting, up, down };

template <>
inline constexpr std::array<std::string_view, 3> kNames<SourceState>{"connecting", "up", "down"};

struct SourceStatus {
  SourceState state = SourceState::connecting;
  std::string error = {};  ///< Why it is down.
  std::int64_t reconnects = 0;
  SourceCounts counts = {};

  // Of the latest connection's first frame.
  VideoFormat format = {};
  std::string decoder = {};
  bool is_decoded = true;
  bool in_cuda_memory = false;  ///< Whether its surfaces are a desktop GPU's, and not NVMM.
  int sound_tracks = 0;         ///< Those that are to be copied.

  // Of a file.
  FileTags tags = {};
  bool reached_end = false;
  std::string damage = {};     ///< Why frames may be missing before that end; fit for the user.
  std::string shortfall = {};  ///< That it has ended before its `duration`; likewise.
};

struct SourceChange {
  std::string error;  ///< Why it has gone down; empty if it has come up.
  FrameTime time;     ///< The next frame's number, and the present.
};

using SourceWatcher = std::function<void(const SourceChange&)>;

/// Gives frames in memory that the device can read.
///
/// A file waits for its reader, and a live source keeps only its newest frames. Their format may
/// change in all but its rate.
class Source {
 public:
  virtual ~Source() = default;

  virtual bool is_live() const = 0;
  virtual SourceStatus status() const = 0;

  /// Nothing if it is endless, or unknown.
  virtual std::optional<std::chrono::nanoseconds> duration() const { return std::nullopt; }

  /// Ends the source after the frames that it has already queued.
  virtual void interrupt() = 0;

  // The rest is for the reader's thread alone.

  /// Whether the latest frame and those like it may be in surfaces, where only kernels can read
  /// them.
  virtual bool gives_surfaces() const = 0;

  /// Whether the latest frame is of this source, and not of one that a reload has swapped for it.
  virtual bool follows(const SourceSpec& /*spec*/) const { return true; }

  /// A source that outlives its connections calls it from `read`, and at once if it is up.
  virtual void watch(const SourceWatcher& /*watcher*/) {}

  /// Waits for the next frame; nothing at the end.
  virtual std::optional<Frame> read() = 0;

  /// After the last `read`: lets go of a camera.
  virtual void close() {}
};

/// Throws unless a source of files has something that can be read.
void check_input_file(const SourceSpec& spec);

/// Opens one connection, and waits for its first frame, so that the format is known. If a hardware
/// decoder does not give it, the next decoder is tried.
std::unique_ptr<Source> open_source(const SourceSpec& spec, const MediaContext& context,
                                    const std::stop_token& stop = {});

}  // namespace edgepipe
