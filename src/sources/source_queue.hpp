#pragma once

#include <atomic>
#include <mutex>

#include "base/channel.hpp"
#include "base/metronome.hpp"
#include "sources/decoding/frame_maker.hpp"
#include "sources/source.hpp"

namespace edgepipe {

inline constexpr Duration kSourcePollInterval = std::chrono::milliseconds(250);

struct SourceFailure {
  std::string cause;        ///< In the words of whatever failed.
  std::string explanation;  ///< What that means, if the source is to blame.
  bool is_of_network = false;
  bool had_started = false;   ///< Whether its elements had been built.
  std::string fallback = {};  ///< As `SourceBin::fallback_after`.
};

/// The end of a source's pipeline. It makes samples into frames on the streaming thread, and keeps
/// them for the reader: a live source drops its oldest, and any other waits for room.
class SourceQueue {
 public:
  SourceQueue(const SourceSpec& spec, const MediaContext& context, gst::Pipeline& pipeline,
              std::stop_token closing);

  FrameImporter& importer() { return importer_; }
  bool accepts_cuda_memory() const { return importer_.accepts_cuda_memory(); }

  // Before the pipeline plays.
  void attach(const SourceBin& bin) { bin_ = &bin; }
  void set_origin(Duration time) { maker_.clock().start_from(time); }

  /// Holds the frames to their own times, in place of GStreamer's clock.
  void pace();

  /// For a source that turns out to keep time by itself.
  void make_live();

  /// Returns false if `pop` would still block after the timeout.
  bool wait_for(Duration timeout) { return frames_.wait_for(timeout); }
  std::optional<Frame> pop() { return frames_.pop(); }

  /// What is queued can still be popped.
  void close() { frames_.close(); }

  /// Closes it. Only the first failure is kept.
  void fail(const SourceFailure& failure);
  void fail(const std::string& cause) { fail({cause, cause, false}); }
  std::optional<SourceFailure> failure() const;

  /// A mark follows the last frame of a source that loops, since only the reader's thread may seek.
  void end_pass() { frames_.push_beyond_capacity({}); }
  static bool is_end_of_pass(const Frame& frame) { return frame.format.width == 0; }
  void begin_pass() { frames_in_pass_ = 0; }
  std::int64_t frames_in_pass() const { return frames_in_pass_; }

  bool is_live() const { return is_live_; }
  SourceCounts counts() const { return {.dropped = dropped_, .cpu_copied_bytes = copied_bytes_}; }

  // These are settled before the first frame is queued.
  bool gives_surfaces() const { return gives_surfaces_; }
  const std::vector<std::string>& losses() const { return losses_; }

 private:
  static constexpr std::size_t kCapacity = 2;
  static constexpr std::size_t kUndecodedCapacity = 1024;

  GstFlowReturn on_sample(GstSample* sample);
  Frame to_frame(GstSample* sample);

  Duration wanted_from_;
  bool maps_tones_;
  std::stop_token closing_;
  const SourceBin* bin_ = nullptr;
  Channel<Frame> frames_;
  std::atomic<bool> is_live_;
  std::atomic<std::int64_t> frames_in_pass_ = 0;
  std::atomic<std::int64_t> dropped_ = 0;
  std::atomic<std::uint64_t> copied_bytes_ = 0;
  mutable std::mutex mutex_;
  std::optional<SourceFailure> failure_;

  // The streaming thread's.
  FrameImporter importer_;
  FrameMaker maker_;
  std::optional<Metronome> metronome_;
  bool has_begun_ = false;
  bool goes_by_arrival_ = false;
  bool gives_surfaces_ = false;
  std::vector<std::string> losses_;
};

}  // namespace edgepipe
