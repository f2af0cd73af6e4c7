#include "outputs/encoding/broadcast.hpp"

#include <algorithm>
#include <utility>

namespace edgepipe {
namespace {

constexpr std::size_t kMostGroupBytes = 32'000'000;
constexpr std::size_t kMostGroupPackets = 400;  // A new output's queue has to take them at once.
constexpr std::size_t kViewersRoom = 90;

/// So that viewers who come and go cannot fill a recording with keyframes.
constexpr std::chrono::seconds kBetweenAskedKeyframes{1};

}  // namespace

std::vector<Packet> Broadcast::Viewer::take() {
  const std::shared_ptr<Broadcast> broadcast = broadcast_.lock();
  if (!broadcast) return {};
  const std::scoped_lock lock(broadcast->mutex_);
  room_ = kViewersRoom;
  return std::exchange(waiting_, {});
}

std::shared_ptr<Broadcast::Viewer> Broadcast::join() {
  auto viewer = std::make_shared<Viewer>();
  const std::scoped_lock lock(mutex_);
  viewer->broadcast_ = weak_from_this();
  viewer->waiting_ = group_;
  viewer->room_ = kViewersRoom;
  viewer->needs_keyframe_ = group_.empty();
  std::erase_if(viewers_, [](const std::weak_ptr<Viewer>& other) { return other.expired(); });
  viewers_.push_back(viewer);
  return viewer;
}

std::vector<Packet> Broadcast::group() const {
  const std::scoped_lock lock(mutex_);
  return group_;
}

void Broadcast::forget() {
  const std::scoped_lock lock(mutex_);
  group_.clear();
}

std::vector<std::shared_ptr<Broadcast::Viewer>> Broadcast::viewers() {
  std::vector<std::shared_ptr<Viewer>> present;
  for (const std::weak_ptr<Viewer>& viewer : viewers_) {
    if (std::shared_ptr held = viewer.lock()) present.push_back(std::move(held));
  }
  return present;
}

Demand Broadcast::demand(const Frame& /*frame*/, StreamId /*stream*/) {
  const std::scoped_lock lock(mutex_);
  Demand demand = Demand::nothing;
  for (const std::shared_ptr<Viewer>& viewer : viewers()) {
    if (viewer->room_ == 0) continue;
    if (viewer->needs_keyframe_ && is_due(next_keyframe_allowed_, kBetweenAskedKeyframes))
      return Demand::keyframe;
    demand = Demand::frame;
  }
  return demand;
}

void Broadcast::write(const Packet& packet, StreamId /*stream*/) {
  const std::scoped_lock lock(mutex_);
  if (packet.is_keyframe) {
    group_.clear();
    group_bytes_ = 0;
  }
  if (keeps_group_ && (packet.is_keyframe || !group_.empty())) {
    group_.push_back(packet);
    group_bytes_ += packet.size();
    if (group_bytes_ > kMostGroupBytes || group_.size() > kMostGroupPackets) group_.clear();
  }
  for (const std::shared_ptr<Viewer>& viewer : viewers()) {
    viewer->needs_keyframe_ =
        viewer->room_ == 0 || (viewer->needs_keyframe_ && !packet.is_keyframe);
    if (viewer->room_ == 0) viewer->waiting_.clear();
    if (viewer->needs_keyframe_) continue;
    viewer->waiting_.push_back(packet);
    --viewer->room_;
  }
}

}  // namespace edgepipe
