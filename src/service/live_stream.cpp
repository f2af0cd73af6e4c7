#include "service/live_stream.hpp"

#include <list>
#include <thread>

#include <fmt/core.h>

#include "base/text.hpp"
#include "footage/joiner.hpp"
#include "outputs/encoding/broadcast.hpp"
#include "service/cameras.hpp"
#include "service/video_messages.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kMostLiveVideos = 32;
constexpr std::chrono::milliseconds kBetweenLooks{50};
constexpr std::chrono::seconds kBetweenSignsOfLife{2};

/// One output's video, across reloads and the camera's absences.
class LiveVideo {
 public:
  LiveVideo(std::string pipeline, std::string output, std::size_t place)
      : pipeline_(std::move(pipeline)), output_(std::move(output)), messages_(place, false) {}

  std::string take(const ServiceApi& api, const HttpSpec& rules) {
    // They are taken first, so that the graph which allows them is no older than they are.
    const std::vector<Packet> packets = viewer_ ? viewer_->take() : std::vector<Packet>{};
    const std::optional spec = api.spec_of(pipeline_);
    if (!viewer_ || viewer_->has_ended() || !spec || spec->graph != graph_) {
      viewer_ = spec ? join(api, *spec, rules) : nullptr;
      end_.reset();
      return "";
    }
    std::string bytes;
    for (const Packet& packet : packets) {
      constexpr std::chrono::milliseconds kShortestBreak{500};
      if (packet.is_keyframe && (!end_ || packet.decoded > *end_ + kShortestBreak)) {
        bytes += messages_.flush();
        joiner_.begin_piece();
      }
      end_ = packet.decoded + packet.duration;
      bytes += messages_.write(joiner_.join(packet));
    }
    return bytes;
  }

 private:
  std::shared_ptr<Broadcast::Viewer> join(const ServiceApi& api, const PipelineSpec& spec,
                                          const HttpSpec& rules) {
    graph_ = spec.graph;
    const OutputSpec* output = find_named(graph_->outputs, output_);
    const std::shared_ptr<Broadcast> broadcast = output != nullptr && may_show(spec, *output, rules)
                                                     ? api.broadcast_of(spec, *output)
                                                     : nullptr;
    return broadcast ? broadcast->join() : nullptr;
  }

  std::string pipeline_;
  std::string output_;
  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<Broadcast::Viewer> viewer_;
  std::optional<Duration> end_;  ///< Of the latest packet.
  Joiner joiner_{/*has_sound=*/false};
  VideoMessages messages_;
};

std::vector<std::pair<std::string, std::string>> outputs_in(const Request& request) {
  try {
    const auto outputs = nlohmann::json::parse(request.parameter("outputs"))
                             .get<std::vector<std::pair<std::string, std::string>>>();
    if (!outputs.empty() && outputs.size() <= kMostLiveVideos) return outputs;
  } catch (const nlohmann::json::exception&) {
    throw UsageError(R"('outputs' must be a list such as [["PIPELINE", "OUTPUT"]])");
  }
  throw UsageError(fmt::format("'outputs' must have from 1 to {}", kMostLiveVideos));
}

}  // namespace

Answer live_stream(const ServiceApi& api, const Request& request, const HttpSpec& rules) {
  const auto videos = std::make_shared<std::list<LiveVideo>>();
  for (const auto& [pipeline, output] : outputs_in(request))
    videos->emplace_back(pipeline, output, videos->size());
  const auto more = [&api, rules, videos, next_sign = Clock::time_point()]() mutable {
    std::string bytes;
    for (LiveVideo& video : *videos) bytes += video.take(api, rules);
    if (is_due(next_sign, kBetweenSignsOfLife)) bytes += message(MessageKind::note, 0, "");
    if (bytes.empty()) std::this_thread::sleep_for(kBetweenLooks);
    return std::optional(bytes);
  };
  return {200, "application/octet-stream", {}, more};
}

}  // namespace edgepipe
