#include "sources/files/pushing_feed.hpp"

#include <utility>

#include <gst/app/gstappsrc.h>

#include "base/text.hpp"

namespace edgepipe {

std::string PushingFeed::damage() const {
  const std::scoped_lock lock(mutex_);
  return damage_;
}

std::vector<std::string> PushingFeed::caveats() const {
  const std::scoped_lock lock(mutex_);
  return caveats_;
}

bool PushingFeed::is_wanted(Duration from, Duration to) const {
  const std::optional start = spec_.options.find<double>("start");
  const std::optional length = spec_.options.find<double>("duration");
  return (!start || to_seconds(to) > *start) &&
         (!length || to_seconds(from) < start.value_or(0) + *length);
}

void PushingFeed::note_damage(const std::string& damage, Duration from, Duration to) {
  const std::scoped_lock lock(mutex_);
  if (damage_.empty() && is_wanted(from, to)) damage_ = damage;
}

void PushingFeed::note_caveat(const std::string& caveat) {
  const std::scoped_lock lock(mutex_);
  if (!contains(caveats_, caveat)) caveats_.push_back(caveat);
}

GstElement* PushingFeed::add_source(gst::Pipeline& pipeline, const GstCaps* caps,
                                    const std::function<void()>& restart) {
  GstElement* source = pipeline.add({"appsrc", gst::kBase});
  g_object_set(source, "caps", caps, "format", GST_FORMAT_TIME, "stream-type",
               restart ? GST_APP_STREAM_TYPE_SEEKABLE : GST_APP_STREAM_TYPE_STREAM, nullptr);
  const auto posting_errors = [source](const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      gst::post_error(source, error.what());
    }
  };
  gst::connect<void, guint>(source, "need-data", [=, this](guint /*bytes*/) {
    has_begun_ = true;
    posting_errors([&] {
      const gst::Ptr<GstSample> sample = next_sample();
      sample ? gst_app_src_push_sample(GST_APP_SRC(source), sample.get())
             : gst_app_src_end_of_stream(GST_APP_SRC(source));
    });
  });
  gst::connect<gboolean, guint64>(source, "seek-data", [=, this](guint64 /*zero*/) {
    if (std::exchange(has_begun_, false)) posting_errors(restart);
    return TRUE;
  });
  return source;
}

}  // namespace edgepipe
