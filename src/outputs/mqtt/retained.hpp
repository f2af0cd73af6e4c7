#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/results.hpp"

namespace edgepipe::mqtt {

/// Messages that the broker is to keep, by their topics.
using Retained = std::map<std::string, std::string>;

/// Says how one pipeline's cameras and stages stand.
class RetainedTopics {
 public:
  /// `pipeline` is empty outside the service.
  RetainedTopics(std::string topic, std::string pipeline)
      : topic_(std::move(topic)), pipeline_(std::move(pipeline)) {}

  /// "connecting", "up" or "down" for each camera.
  Retained camera_states(const std::vector<EventSource>& sources) const;

  /// The entities' descriptions, by which Home Assistant finds them, and their states.
  Retained for_home_assistant(const std::vector<EventSource>& sources) const;

  /// Matches those descriptions, and no others.
  std::string entities_filter() const { return "homeassistant/+/" + node() + "/+/config"; }

  /// Is "online" only while an output keeps the entities' states up to date.
  std::string presence_topic() const { return under("states/presence", ""); }

  std::string picture_topic(const std::string& camera) const { return under("pictures", camera); }

 private:
  struct Entity;

  static std::vector<Entity> entities_of(const EventSource& source);
  std::string node() const;
  std::string under(const std::string& branch, const std::string& name) const;

  std::string topic_;
  std::string pipeline_;
};

}  // namespace edgepipe::mqtt
