#include "media/sources/pushing_feed.hpp"

#include <gst/app/gstappsrc.h>

namespace edgepipe {

std::string PushingFeed::damage() const {
  const std::scoped_lock lock(mutex_);
  return damage_;
}

void PushingFeed::note_damage(const std::string& damage) {
  const std::scoped_lock lock(mutex_);
  if (damage_.empty()) damage_ = damage;
}

GstElement* PushingFeed::add_source(gst::Pipeline& pipeline, const GstCaps* caps) {
  GstElement* source = pipeline.add({"appsrc", gst::kBase});
  g_object_set(source, "caps", caps, "format", GST_FORMAT_TIME, nullptr);
  GstAppSrcCallbacks callbacks{};
  callbacks.need_data = [](GstAppSrc* hungry, guint /*bytes*/, gpointer self) {
    static_cast<PushingFeed*>(self)->push_to(GST_ELEMENT(hungry));
  };
  gst_app_src_set_callbacks(GST_APP_SRC(source), &callbacks, this, nullptr);
  return source;
}

void PushingFeed::push_to(GstElement* source) {
  try {
    if (gst::Ptr<GstBuffer> buffer = next_buffer()) {
      gst_app_src_push_buffer(GST_APP_SRC(source), buffer.release());
      return;
    }
  } catch (const Error& error) {
    note_damage(error.what());
  } catch (const std::exception& error) {
    return gst::post_error(source, error.what());
  }
  gst_app_src_end_of_stream(GST_APP_SRC(source));
}

}  // namespace edgepipe
