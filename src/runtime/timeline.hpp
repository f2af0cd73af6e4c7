#pragma once

#include <map>
#include <memory>
#include <stop_token>

#include "runtime/host_stages.hpp"
#include "runtime/lane_input.hpp"
#include "runtime/source_packets.hpp"
#include "runtime/video_length.hpp"
#include "sources/live_source.hpp"

namespace edgepipe {

/// A source or a junction, and what all the lanes that have its frames' times have in common.
struct Timeline {
  std::shared_ptr<LaneInput> input = {};        ///< Of its first lane.
  std::shared_ptr<LiveSource> camera = {};      ///< If a reload can change it.
  std::shared_ptr<SourcePackets> packets = {};  ///< Null for a junction.
  std::shared_ptr<SoundTracks> camera_sound =
      packets ? packets->sound() : std::make_shared<SoundTracks>();
  Pace pace = Pace::live;
  bool is_endless = true;
  bool is_irreplaceable = true;  ///< Whether its frames cannot be had again.

  /// How long outputs take its frames, unless the input itself ends then.
  std::optional<Duration> length = {};

  /// A junction's time begins later than its inputs'. So where it lasts as long as they do, their
  /// frames go on to it past `length`, or their tiles would freeze.
  bool goes_on = false;

  std::shared_ptr<VideoLength> video_length = std::make_shared<VideoLength>();  ///< Unless live.
  std::optional<SoundSource> sound = {};
  FileTags tags = {};
  std::shared_ptr<HostStages> host_stages = {};

  bool is_live() const { return pace == Pace::live; }

  bool is_past(const FrameTime& time) const {
    return length && time.index > 0 && time.start + kTimeRounding >= *length;
  }
};

using Timelines = std::map<std::string, std::shared_ptr<const Timeline>>;

/// For the service: it connects once it is read, and again whenever it has to.
Timeline lasting_source(const SourceSpec& spec, MediaContext context);

/// For one run: it waits for the first frame, unless only junctions need that.
Timeline opened_source(const Graph& graph, const SourceSpec& spec, MediaContext context,
                       const std::stop_token& give_up);

/// An input that is not among `earlier` is a camera that is yet to start.
Timeline junction_timeline(const Graph& graph, const StageSpec& stage, const Timelines& earlier);

/// Has each camera's sound go to the junctions whose first input it is.
void share_sound(const Graph& graph, const Timelines& timelines);

}  // namespace edgepipe
