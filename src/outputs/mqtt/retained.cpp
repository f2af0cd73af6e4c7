#include "outputs/mqtt/retained.hpp"

#include <set>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/version.hpp"
#include "media/gst/ptr.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe::mqtt {

struct RetainedTopics::Entity {
  std::string component;
  std::string part;  ///< Tells it from its source's others.
  nlohmann::ordered_json description;
  std::string state;
};

/// A name's '/', '+' or '#' would be a part of the topic's syntax.
std::string RetainedTopics::under(const std::string& branch, const std::string& name) const {
  const auto level = [](const std::string& text) {
    return text.empty()
               ? ""
               : "/" + gst::take(g_uri_escape_string(text.c_str(), " ", /*allow_utf8=*/TRUE));
  };
  return topic_ + "/" + branch + level(pipeline_) + level(name);
}

/// Home Assistant takes only a few characters in its own topics.
std::string RetainedTopics::node() const {
  return fmt::format("edgepipe_{:016x}", Digest().add(topic_).add(pipeline_).value());
}

Retained RetainedTopics::camera_states(const std::vector<EventSource>& sources) const {
  Retained messages;
  for (const EventSource& source : sources) {
    if (source.kind == EventSource::Kind::camera)
      messages[under("cameras", source.name)] =
          source.latest ? name_of(source.latest->kind) : "connecting";
  }
  return messages;
}

std::vector<RetainedTopics::Entity> RetainedTopics::entities_of(const EventSource& source) {
  const auto was = [&](Event::Kind kind) { return source.latest && source.latest->kind == kind; };
  const auto flag = [](const std::string& name, const char* type, bool is_on) {
    return std::vector<Entity>{
        {"binary_sensor", "", {{"name", name}, {"device_class", type}}, is_on ? "ON" : "OFF"}};
  };
  switch (source.kind) {
    case EventSource::Kind::camera:
      return flag(source.device == source.name ? "Connection" : source.name + " connection",
                  "connectivity", was(Event::Kind::up));
    case EventSource::Kind::motion: return flag(source.name, "motion", was(Event::Kind::start));
    case EventSource::Kind::zone: return flag(source.name, "occupancy", was(Event::Kind::start));
    case EventSource::Kind::output:
      return flag(source.name + " problem", "problem",
                  source.latest && !was(Event::Kind::recovered));
    default: break;
  }
  const Crossing counts = source.latest ? source.latest->crossing.value_or(Crossing{}) : Crossing{};
  const auto count = [&](const char* part, std::int64_t value) {
    return Entity{"sensor",
                  part,
                  {{"name", source.name + " " + part},
                   {"state_class", "total_increasing"},
                   {"icon", "mdi:counter"}},
                  std::to_string(value)};
  };
  return {count("forward", counts.forward), count("back", counts.back),
          count("total", counts.forward + counts.back)};
}

Retained RetainedTopics::for_home_assistant(const std::vector<EventSource>& sources) const {
  std::set<std::string> cameras;
  for (const EventSource& source : sources) cameras.insert(source.device);
  Retained messages;
  const auto describe_entity = [&](const std::string& camera, const std::string& place,
                                   Entity entity) {
    const auto id_of = [](const std::string& text) {
      return fmt::format("{:016x}", Digest().add(text).value());
    };
    const std::string name = cameras.size() > 1 ? pipeline_ + " " + camera : pipeline_;
    entity.description.update(
        {{"unique_id", node() + "_" + id_of(place)},
         {"availability", {{{"topic", topic_ + "/status"}}, {{"topic", presence_topic()}}}},
         {"availability_mode", "all"},
         {"origin", {{"name", "edgepipe"}, {"sw_version", version()}}},
         {"device",
          {{"identifiers", {node() + "_" + id_of(camera)}},
           {"name", pipeline_.empty() ? camera : name},
           {"manufacturer", "edgepipe"},
           {"sw_version", version()}}}});
    messages[fmt::format("homeassistant/{}/{}/{}/config", entity.component, node(), id_of(place))] =
        json_text(entity.description);
  };
  for (const EventSource& source : sources) {
    for (Entity& entity : entities_of(source)) {
      const std::string place = under("states/" + name_of(source.kind), source.name) +
                                (entity.part.empty() ? "" : "/" + entity.part);
      entity.description["state_topic"] = place;
      messages[place] = entity.state;
      describe_entity(source.device, place, entity);
    }
    if (source.kind == EventSource::Kind::camera || source.kind == EventSource::Kind::output)
      continue;
    const std::string place = picture_topic(source.camera);
    describe_entity(
        source.device, place,
        {"image",
         "",
         {{"name", "Last event"}, {"image_topic", place}, {"content_type", "image/jpeg"}},
         ""});
  }
  return messages;
}

}  // namespace edgepipe::mqtt
