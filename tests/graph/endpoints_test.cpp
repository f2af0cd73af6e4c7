// The URIs and keys of cameras and streams.

#include <gmock/gmock.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "sources/network/srt_source.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

SourceSpec source(const std::string& keys) {
  return graph_of("sources: {cam: {" + keys + "}}", {}).sources[0];
}

const SrtSettings& srt_settings(const SourceSpec& spec) {
  return dynamic_cast<const SrtSettings&>(*spec.settings);
}

std::vector<OutputSpec> outputs(const std::string& entries) {
  return graph_of("outputs: {" + entries + "}", {{"test://"}, {}, {}}).outputs;
}

TEST(Endpoints, CredentialsAreDecodedOnceInAUriAndNeverInKeys) {
  const SourceSpec in_uri = source("uri: 'rtsp://me:a%40b%2525@c@[::1]/live?x=%20'");
  EXPECT_EQ(in_uri.credentials, (Credentials{"me", "a@b%25@c"}));
  EXPECT_EQ(in_uri.label(), "rtsp://[::1]:554/live?x=%20");
  EXPECT_EQ(source("uri: 'rtsp://cam/', user: me, password: 'a%40b #/:'").credentials,
            (Credentials{"me", "a%40b #/:"}));
}

TEST(Endpoints, ALoginMayHoldPunctuationAndAPathIsKeptAsItIs) {
  const SourceSpec spec = source("uri: 'rtsp://me:1?#;[ %z%E4:%@CAM/%41%2f#x'");
  EXPECT_EQ(spec.credentials, (Credentials{"me", "1?#;[ %z\xe4:%"}));
  EXPECT_EQ(spec.location, "rtsp://cam:554/%41%2f#x");
}

TEST(Endpoints, StreamsAreCamerasWhoseLabelsHoldNoToken) {
  for (const auto& [uri, label] : std::vector<std::pair<std::string, std::string>>{
           {"rtsps://me:hunter2@localhost/a", "rtsps://localhost:322/a"},
           {"http://localhost?k=hunter2&hunter2==", "http://127.0.0.1:80/?k=***&***"},
           {"https://[::1]/a.m3u8?sig=a=b", "https://[::1]:443/a.m3u8?sig=***"},
           {"rtmp://cam/live/hunter2?u=a/b", "rtmp://cam:1935/live/***?u=***"},
           {"rtmp://cam/live/hunter2/", "rtmp://cam:1935/live/***"},
           {"rtmps://cam/hunter2", "rtmps://cam:443/***"},
           {"srt://cam:9000?streamid=hunter2", "srt://cam:9000"},
           {"udp://@239.1.1.1:5000", "udp://239.1.1.1:5000"},
           {"udp://:5000", "udp://127.0.0.1:5000"}}) {
    const SourceSpec spec = source("uri: '" + uri + "'");
    EXPECT_EQ(spec.label(), label);
    EXPECT_TRUE(spec.is_camera()) << uri;
  }
}

TEST(Endpoints, AnSrtQueryBecomesSettings) {
  setenv("EDGEPIPE_PHRASE", "a/b@c&d#e f-123", 1);
  const SourceSpec spec = source(
      "uri: "
      "'srt://cam:9000?streamid=#!::r=a/b,u=me@home&latency=120000&passphrase=${EDGEPIPE_PHRASE}'");
  EXPECT_EQ(srt_settings(spec).stream_id, "#!::r=a/b,u=me@home");
  EXPECT_EQ(srt_settings(spec).passphrase, "a/b@c&d#e f-123");
  EXPECT_EQ(srt_settings(spec).latency, from_seconds(0.12));
  EXPECT_THAT(spec.label(), AllOf(testing::StartsWith("srt://cam:"), Not(HasSubstr("home"))));
  EXPECT_FALSE(spec.listens);
  EXPECT_EQ(srt_settings(source("uri: 'srt://cam:9000?latency=120'")).latency, from_seconds(0.12));
  EXPECT_TRUE(source("uri: 'srt://:9000?mode=listener'").listens);
  EXPECT_TRUE(source("uri: 'srt://0.0.0.0:9000'").listens);
}

TEST(Endpoints, AFingerprintIsTakenAsItIsPasted) {
  const std::string digits = join(std::vector<std::string>(32, "0f"), "");
  const std::vector<std::string> pairs(32, "0F");
  for (const std::string& pasted :
       {digits, "sha256 Fingerprint=" + join(pairs, ":"), join(pairs, " "), "SHA256:" + digits}) {
    const SourceSpec spec = source("uri: 'https://cam/', fingerprint: '" + pasted + "'");
    EXPECT_EQ(dynamic_cast<const NetworkSettings&>(*spec.settings).tls.fingerprint, digits);
  }
}

TEST(Endpoints, OneConnectionServesTwoWaysToWriteASource) {
  const SourceSpec keys = source("uri: 'srt://cam:9000', stream_id: door, latency: 1s");
  EXPECT_TRUE(keys.connects_like(source("uri: 'srt://cam:9000?streamid=door&latency=1000'")));
  EXPECT_FALSE(keys.connects_like(source("uri: 'srt://cam:9000?streamid=yard&latency=1000'")));

  SourceSpec file = source("uri: a.mp4, privacy: [[[0, 0], [1, 0], [1, 1]]]");
  EXPECT_TRUE(file.connects_like(source("uri: a.mp4")));
  file.prefer_real_time();
  EXPECT_FALSE(file.connects_like(source("uri: a.mp4")));
  EXPECT_TRUE(file.connects_like(source("uri: a.mp4, realtime: true")));
}

TEST(Endpoints, PasswordsInPathsAndDescriptionsAreKeptSecret) {
  EXPECT_EQ(source("uri: 'rtsp://cam/user=admin&password=swordfish&channel=1'").label(),
            "rtsp://cam:554/user=admin&password=***&channel=1");
  EXPECT_EQ(source(R"(uri: 'gst://rtspsrc location=rtsp://me:open5esame@cam user-pw="two words"')")
                .label(),
            "gst://rtspsrc ...");
  EXPECT_EQ(source("uri: 'rtsp://cam/x?pwd=123'").label(), "rtsp://cam:554/x?pwd=***");
  EXPECT_EQ(source("uri: 'admin:mistyped@cam/x'").label(), "folder/admin:***@cam/x");
  EXPECT_EQ(without_secrets("open5esame, two words"), "***, ***");
}

TEST(Endpoints, BadSourcesAreRefusedWithoutShowingThePassword) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"uri: 'rtsp://me:hun/ter2@cam/'", "give credentials as 'user' and 'password'"},
           {"uri: 'rtsp://me:hunter2@cam:99999/'", "malformed"},
           {"uri: 'rtsp:/me:hunter2@cam/'", "begin it with rtsp://"},
           {"uri: 'rtsp://me:hunter2/stream'", "malformed"},
           {"uri: 'rtsp://me:hunter2@cam/', password: x", "given twice"},
           {"uri: 'rtsp://cam/', password: hunter2", "need a 'user'"},
           {"uri: 'rtsp://cam/', user: me, password: hun,ter2", "put quotes around the password"},
           {"uri: 'rtsp://cam/', user: me, password: [hunter2]", "one line of text"},
           {"uri: 'rtsp://cam/', flip: both", "unknown key 'flip'"},
           {"uri: 'csi://front'", "as in csi://0"},
           {"uri: 'csi://0', exposure: 10", "end it with its unit"},
           {"uri: a.mp4, start: 1m30s", "write one number and one unit"},
           {"uri: 'gst:// '", "elements must follow"},
           {"uri: 'ftp://me:hunter2@cam/'", "ftp:// is not supported as a source"},
           {"uri: 'https:/me:hunter2@cam/'", "begin it with https://"},
           {"uri: 'https://cam/', fingerprint: 'AB:CD'", "64 hexadecimal digits"},
           {"uri: 'https://cam/', fingerprint: x, ca_file: y", "remove 'ca_file'"},
           {"uri: 'http://cam/', fingerprint: x", "unknown key 'fingerprint'"},
           {"uri: 'rtsps://cam/', transport: udp", "unknown key 'transport'"},
           {"uri: 'rtmp://cam?pass=hunter2'", "name a stream"},
           {"uri: 'srt://cam?passphrase=hunter2'", "with its port"},
           {"uri: 'srt://cam:9000?passphrase=hunter2'", "has 10 to 79 bytes"},
           {"uri: 'srt://cam:9000?hunter2'", "takes only streamid"},
           {"uri: 'srt://cam:9000?streamid=hunter2', stream_id: x", "given twice"},
           {"uri: 'srt://cam:9000', passphrase: hun,ter2", "put quotes around"},
           {"uri: 'srt://me:hunter2@cam:9000'", "part of a 'stream_id'"},
           {"uri: 'srt://0.0.0.0:9000?streamid=hunter2'", "checks no 'stream_id'"},
           {"uri: 'udp://me:hunter2@0.0.0.0:5000'", "only an address and a port"},
           {"uri: 'udp://cam:5000'", "not on a name"}}) {
    const std::string& given = keys;
    EXPECT_THAT([&] { source(given); },
                ThrowsMessage<UsageError>(AllOf(HasSubstr(message), Not(HasSubstr("ter2")))));
  }
}

TEST(Endpoints, StreamsListenOnLoopbackUnlessToldOtherwise) {
  EXPECT_EQ(outputs("a: {uri: 'rtsp:///cam'}")[0].label, "rtsp://127.0.0.1:8554/cam");
  EXPECT_EQ(outputs("a: {uri: 'rtsp://me:hunter2@0.0.0.0:9000/cam'}")[0].label,
            "rtsp://0.0.0.0:9000/cam");
  EXPECT_EQ(outputs("a: {uri: 'rtsp://[::]/cam', public: true}")[0].label, "rtsp://[::]:8554/cam");
}

TEST(Endpoints, BadOutputsAreRefused) {
  for (const auto& [entries, message] : std::vector<std::pair<std::string, std::string>>{
           {"a: {uri: 'rtsp://0.0.0.0/cam'}", "anybody who can reach 0.0.0.0:8554"},
           {"a: {uri: 'rtsp://[::]/cam', user: me}", "needs a 'password'"},
           {"a: {uri: 'rtsp://127.example.org/cam'}", "not on a name"},
           {"a: {uri: 'rtsp://:8554'}", "end it with a name"},
           {"a: {uri: 'udp://127.0.0.1'}", "malformed"},
           {"a: {uri: a.mp4, max_disk: 20}", "end it with its unit"},
           {"a: {uri: 'udp://:5000', segment: 1min}", "'segment' is for .mp4, .mkv, .ts, which"},
           {"a: {uri: 'rtsp:///x'}, b: {uri: 'rtsp://localhost/x'}",
            "output 'a' at pipeline.yaml:1 has the same URI"},
           {"a: {uri: a.ts, max_age: 1d}, b: {uri: ./a.ts, segment: 1h}", "has the same path"}}) {
    const std::string& given = entries;
    EXPECT_THAT([&] { outputs(given); }, ThrowsMessage<UsageError>(HasSubstr(message)));
  }
}

TEST(Endpoints, AFileThatIsWatchedPlaysAtItsOwnSpeed) {
  const auto is_paced = [](const std::string& output) {
    return graph_of("stages: []", {{"in.mp4"}, {output}, {}}).sources[0].is_paced();
  };
  EXPECT_TRUE(is_paced("display://"));
  EXPECT_TRUE(is_paced("udp://:5000"));
  EXPECT_FALSE(is_paced("gst://fakesink"));
  EXPECT_FALSE(is_paced("out.ts"));
}

}  // namespace
}  // namespace edgepipe::test
