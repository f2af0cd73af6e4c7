#include "media/outputs/muxer.hpp"

#include <utility>

#include <fcntl.h>

namespace edgepipe {
namespace {

constexpr int kFragmentMilliseconds = 500;
constexpr std::chrono::seconds kWriteBackInterval{1};

/// mp4mux passes frames on as they came, and a keyframe comes flagged as a header.
bool is_header(GstBuffer* buffer, OutputKind kind) {
  return buffer->pts == GST_CLOCK_TIME_NONE ||
         (kind != OutputKind::mp4 && gst_buffer_has_flags(buffer, GST_BUFFER_FLAG_HEADER) != FALSE);
}

}  // namespace

gst::Factory muxer_of(OutputKind kind) {
  if (kind == OutputKind::mp4) return {"mp4mux", gst::kGood};
  if (kind == OutputKind::mkv) return {"matroskamux", gst::kGood};
  return {"mpegtsmux", gst::kBad};
}

Muxer::Muxer(gst::Sender& sender, OutputKind kind, PendingFile& file, bool survives_kill)
    : file_(file), element_(sender.append(muxer_of(kind))) {
  // The other two are written as they come anyway.
  if (survives_kill && kind == OutputKind::mp4) {
    gst::set(element_, "fragment-duration", kFragmentMilliseconds);
  }
  gst::add_probe(element_, "src", GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
                 [kind, has_video = has_video_](GstPadProbeInfo* info) {
                   const bool is_list = (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) != 0;
                   if (!is_list && is_header(gst_pad_probe_info_get_buffer(info), kind))
                     return GST_PAD_PROBE_OK;
                   *has_video = true;
                   return GST_PAD_PROBE_REMOVE;
                 });
}

void Muxer::use_fine_times(Fraction frame_rate) {
  constexpr int kFewestTicks = 10'000;
  constexpr int kMostTicks = 90'000;
  const int frames = frame_rate.numerator;
  const int ticks =
      frames > 0 && frames <= kMostTicks ? round_up(kFewestTicks, frames) : kMostTicks;
  gst::set(element_, "movie-timescale", kFewestTicks);
  g_object_set(element_->sinkpads->data, "trak-timescale", static_cast<guint>(ticks), nullptr);
}

void Muxer::secure() {
  // One frame later, so that the rest of the first fragment has been written too.
  if (!std::exchange(had_video_, *has_video_) || !is_due(next_write_back_, kWriteBackInterval))
    return;
  file_.publish();
  sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

}  // namespace edgepipe
