#include "sources/network/rtp_fragments.hpp"

#include <gmock/gmock.h>

#include "media/gst/pipeline.hpp"

namespace edgepipe::test {
namespace {

using namespace std::string_literals;

std::string rtp(int sequence, bool has_marker, const std::string& payload, char padding = 0) {
  std::string packet = {padding > 0 ? '\xa0' : '\x80', has_marker ? '\xe0' : '\x60',
                        static_cast<char>(sequence >> 8), static_cast<char>(sequence)};
  return packet + "timessrc" + payload + std::string(padding, padding);
}

std::vector<std::string> joined(VideoCodec codec, const std::vector<std::string>& packets) {
  gst::start();
  FragmentJoiner joiner(codec);
  std::vector<std::string> wholes;
  for (const std::string& packet : packets) {
    if (const gst::Ptr<GstBuffer> whole = joiner.take(packet)) {
      std::string& bytes = wholes.emplace_back(gst_buffer_get_size(whole.get()), '\0');
      gst_buffer_extract(whole.get(), 0, bytes.data(), bytes.size());
    }
  }
  return wholes;
}

// The layouts are those of RFC 6184, section 5.8, and RFC 7798, section 4.4.3.
TEST(RtpFragments, BecomeOnePacketWithTheUnitsOwnHeader) {
  EXPECT_THAT(
      joined(VideoCodec::h264, {rtp(65534, false, "\x67sps"), rtp(65535, false, "\x7c\x85one", 3),
                                rtp(0, false, "\x7c\x05two"), rtp(1, true, "\x7c\x45last", 2)}),
      testing::ElementsAre(rtp(1, false, "\x67sps"), rtp(2, true, "\x65onetwolast")));
  EXPECT_THAT(
      joined(VideoCodec::h265, {rtp(7, false, "\x62\x01\x93one"), rtp(8, true, "\x62\x01\x53two")}),
      testing::ElementsAre(rtp(1, true, "\x26\x01onetwo")));
}

TEST(RtpFragments, AUnitThatLacksOneIsLeftOut) {
  EXPECT_THAT(joined(VideoCodec::h264,
                     {rtp(1, true, "\x7c\x45of one begun before"), rtp(2, false, "\x7c\x85one"),
                      rtp(4, true, "\x7c\x45last"), rtp(5, false, "\x5c\x81one"), "\x80"s,
                      rtp(6, true, "\x5c\x41two")}),
              testing::ElementsAre(rtp(1, true, "\x41onetwo")));
}

}  // namespace
}  // namespace edgepipe::test
