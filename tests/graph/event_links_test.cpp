// Which outputs take which events, and the keys of clips, brokers and rings.

#include <gmock/gmock.h>

#include "tests/support/process.hpp"

namespace edgepipe::test {
namespace {

Graph watching_graph(const std::string& outputs) {
  return graph_of(R"(
sources: {door: {uri: "rtsp://door/"}, yard: {uri: yard.mp4}}
stages:
  - {name: left, type: motion}
  - {name: right, type: motion}
  - {type: histogram}
  - {type: mosaic, input: [histogram, yard]}
outputs: {)" + outputs +
                      "}",
                  {});
}

TEST(EventLinks, ALogTakesItsInputsAndABrokerAllBeforeIt) {
  const auto hears = [](const std::string& keys) {
    return watching_graph("out: {" + keys + "}").outputs[0].hears;
  };
  using testing::UnorderedElementsAre;
  EXPECT_THAT(hears("uri: a.jsonl, input: right"), UnorderedElementsAre("right", "door"));
  EXPECT_THAT(hears("uri: a.jsonl, input: door"), UnorderedElementsAre("door"));
  EXPECT_THAT(hears("uri: a.jsonl, input: histogram"), UnorderedElementsAre());
  EXPECT_THAT(hears("uri: 'mqtt://broker'"), UnorderedElementsAre("left", "right", "door"));
}

TEST(EventLinks, ABrokersUriHasDefaultsAndShowsNoPassword) {
  const auto label = [](const std::string& uri) {
    return watching_graph("out: {uri: '" + uri + "'}").outputs[0].label;
  };
  EXPECT_EQ(label("mqtt://me:sesame@broker"), "mqtt://broker:1883/edgepipe");
  EXPECT_EQ(label("mqtts://localhost/home/door"), "mqtts://localhost:8883/home/door");
}

TEST(EventLinks, MistakesAreNamed) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"a: {uri: a.mp4, when: lefy}", "did you mean 'left'?"},
      {"a: {uri: a.mp4, when: histogram}", "'histogram' is no stage that gives events"},
      {"a: {uri: a.mp4, when: left, input: yard}",
       "'left' watches 'door', but this output records 'yard'"},
      {"a: {uri: a.mp4, pre_roll: 2s}", "'pre_roll' is for clips; add 'when'"},
      {"a: {uri: a.png, when: left}", "'when' is for .mp4, .mkv, .ts"},
      {"a: {uri: 'mqtt://b', input: yard}", "would get no events"},
      {"a: {uri: 'mqtt://b/door/#'}", "a topic to publish to has no"},
      {"a: {uri: 'mqtt://b', ca_file: ca.pem}", "'ca_file' is for mqtts://"},
      {"a: {uri: 'mqtts://b', key_file: key.pem}", "go together"},
      {"a: {uri: 'mqtt://b/1', client_id: me}, b: {uri: 'mqtt://b/2', client_id: me}",
       "'client_id'"},
      {"a: {uri: 'shm://../a'}", "letters, digits"},
      {"a: {uri: 'shm://'}", "letters, digits"},
      {"a: {uri: 'shm://a'}, b: {uri: 'shm://a'}", "has the same URI"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { watching_graph(mistake.first); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(mistake.second)));
  }
}

}  // namespace
}  // namespace edgepipe::test
