#include <gmock/gmock.h>

#include "media/gst/pipeline.hpp"

namespace edgepipe::test {
namespace {

/// Whether a query for buffers that is sent to the decoder bin reaches the first element inside.
bool lets_allocation_query_in(GstElement* decoder_bin) {
  const gst::Ptr<GstElement> first(gst_bin_get_by_name(GST_BIN(decoder_bin), "typefind"));
  const auto arrived = std::make_shared<bool>(false);
  gst::add_probe(first.get(), "sink", GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                 [arrived](GstPadProbeInfo* /*info*/) {
                   *arrived = true;
                   return GST_PAD_PROBE_REMOVE;
                 });
  GstQuery* query = gst_query_new_allocation(nullptr, TRUE);
  gst_pad_query(gst::Ptr<GstPad>(gst_element_get_static_pad(decoder_bin, "sink")).get(), query);
  gst_query_unref(query);
  return *arrived;
}

TEST(GstPipelines, KeepQueriesOutOfADecoderBinThatHasStopped) {
  gst::Pipeline pipeline([](GstMessage* /*message*/) {});
  GstElement* ours = pipeline.add({"decodebin", gst::kBase});
  GstElement* described = pipeline.add_described("decodebin name=users", GST_PAD_SRC);
  const gst::Ptr<GstElement> users(gst_bin_get_by_name(GST_BIN(described), "users"));

  pipeline.pause();
  EXPECT_TRUE(lets_allocation_query_in(ours));
  EXPECT_TRUE(lets_allocation_query_in(users.get()));
  pipeline.stop();
  EXPECT_FALSE(lets_allocation_query_in(ours));
  EXPECT_FALSE(lets_allocation_query_in(users.get()));
}

TEST(GstPipelines, LogEveryFailedAssertionButThatOfAPacketAtTeardown) {
  const gst::Pipeline pipeline([](GstMessage* /*message*/) {});
  GstEvent* event = gst_event_new_eos();
  testing::internal::CaptureStderr();
  gst_event_set_seqnum(event, GST_SEQNUM_INVALID);
  gst_event_set_seqnum(nullptr, 1);
  const std::string said = testing::internal::GetCapturedStderr();
  gst_event_unref(event);
  EXPECT_THAT(said, testing::Not(testing::HasSubstr("GST_SEQNUM_INVALID")));
  EXPECT_THAT(said, testing::HasSubstr("'GST_IS_EVENT (event)' failed"));
}

}  // namespace
}  // namespace edgepipe::test
