#pragma once

#include <memory>
#include <optional>

#include "runtime/active_plan.hpp"
#include "sources/source.hpp"

namespace edgepipe {

struct LaneFrame {
  Frame frame;
  InputFormat format;
  std::vector<Result> results = {};  ///< For a first stage that takes them.
};

/// Where a lane's frames come from: a source, or other lanes.
class LaneInput {
 public:
  virtual ~LaneInput() = default;

  virtual SourceStatus status() const = 0;

  /// Nothing if it is endless, or unknown.
  virtual std::optional<Duration> duration() const { return std::nullopt; }

  /// Its frames are no longer wanted.
  virtual void interrupt() = 0;

  /// Ends it after the frames that are under way.
  virtual void stop() { interrupt(); }

  /// The lane has given its last result.
  virtual void note_done() {}

  // The rest is for the feeding thread alone.

  /// Of the first frame, if that is known before it is read.
  virtual std::optional<InputFormat> first_format() const { return std::nullopt; }

  virtual void watch(const SourceWatcher& /*watcher*/) {}

  /// Waits for the next frame; nothing at the end.
  virtual std::optional<LaneFrame> read() = 0;

  /// Whether this graph hides all that it should in the latest frame. Across a reload it may not:
  /// the frame may be another camera's, or have come through other masks.
  virtual bool suits(const Graph& graph, const std::string& lane) const = 0;

  virtual void close() {}
};

std::shared_ptr<LaneInput> input_from(std::shared_ptr<Source> source);

/// How a lane's frames come. `steady` ones each last until the next, or until the video ends.
enum class Pace { live, timed, steady };

/// The input of a lane that a stage begins. Safe to use from several threads.
class LinkedInput : public LaneInput {
 public:
  /// Stands for one link. That ends when another is connected for its picture.
  using Ticket = std::uint64_t;

  /// For each new graph. Links that stay keep their pictures, unless the masks over them differ.
  virtual void change(const Graph& graph, const StageSpec& stage) = 0;

  virtual Ticket connect(const std::string& picture, Pace pace) = 0;

  /// Unless the link is live, this waits while the reader is a few frames behind.
  virtual void write(Ticket link, const Frame& frame) = 0;

  virtual bool wants_frames() const = 0;
  virtual void end(Ticket link) = 0;
  virtual void abort(Ticket link) = 0;

  /// After `end`: waits for a lane of the writer's own timeline to be done.
  virtual void wait_until_done() {}
};

/// The writing lane's end of a link. The frames' planes stay where they are.
struct FrameLink {
  std::string picture;
  std::shared_ptr<LinkedInput> reader;
  LinkedInput::Ticket ticket;

  bool operator==(const FrameLink&) const = default;
};

/// A link's picture, as a plan needs to know it.
Part part_of(const std::string& picture, const Frame& frame);

}  // namespace edgepipe
