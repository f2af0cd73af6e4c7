#include "sources/files/file_bin.hpp"

#include <utility>

#include <gst/app/gstappsink.h>
#include <gst/app/gstappsrc.h>

#include "base/health.hpp"
#include "base/text.hpp"
#include "sources/source_queue.hpp"

namespace edgepipe {

bool FileBin::prepare(Duration timeout) {
  SourceQueue& queue = context().queue;
  // GStreamer would go by the stamps as they are, and sit out all before the first wanted one.
  if (spec().is_paced()) queue.pace();
  constexpr std::chrono::seconds kSeekMargin{1};  // The reader drops what is too early.
  const Duration skipped = spec().start().value_or(Duration{}) - kSeekMargin;
  if (skipped <= Duration{} || forced_rate()) return false;

  // Times count from the first frame, so that is decoded first.
  context().pipeline.pause();
  const Clock::time_point deadline = Clock::now() + timeout;
  GstAppSink* sink = GST_APP_SINK(context().importer.sink());
  gst::Ptr<GstSample> first;
  while (!first && !queue.failure() && Clock::now() < deadline)
    first.reset(gst_app_sink_try_pull_preroll(sink, kSourcePollInterval.count()));
  if (!first) return false;
  const std::optional origin = metadata_of(*gst_sample_get_buffer(first.get())).time;
  if (!origin || !skip_to(*origin + skipped)) return false;
  queue.set_origin(*origin);
  return seek();
}

/// Seeking leaves no gap, where opening the file again would. A single picture has no speed.
bool FileBin::rewind() {
  if (context().queue.frames_in_pass() < 2) return false;
  context().queue.begin_pass();
  const health::MustFinish scope("rewinding a file");
  return seek();
}

/// `restart` knows where to.
bool FileBin::seek() {
  return gst_element_seek_simple(context().pipeline.element(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 0) != FALSE;
}

std::optional<Fraction> FileBin::forced_rate() const {
  return spec().forced_rate().numerator > 0 ? spec().forced_rate() : own_rate_;
}

bool FileBin::take_as_damage(const std::string& cause) {
  // A hardware decoder's failure is seldom the file's fault.
  if (spec().loops() || context().queue.frames_in_pass() == 0 ||
      !context().decoders.hardware_on_trial().empty())
    return false;
  const std::scoped_lock lock(mutex_);
  if (late_error_.empty()) late_error_ = cause;
  return true;
}

std::string FileBin::damage() const {
  const std::scoped_lock lock(mutex_);
  return damage_.empty() ? late_error_ : damage_;
}

std::string FileBin::noted_damage() const {
  const std::scoped_lock lock(mutex_);
  return damage_;
}

std::vector<std::string> FileBin::caveats() const {
  const std::scoped_lock lock(mutex_);
  return caveats_;
}

bool FileBin::is_wanted(Duration from, Duration to) const {
  const std::optional start = spec().start();
  const std::optional length = spec().duration();
  return (!start || to > *start) && (!length || from < start.value_or(Duration{}) + *length);
}

void FileBin::note_damage(const std::string& damage, Duration from, Duration to) {
  const std::scoped_lock lock(mutex_);
  if (damage_.empty() && is_wanted(from, to)) damage_ = damage;
}

void FileBin::note_caveat(const std::string& caveat) {
  const std::scoped_lock lock(mutex_);
  if (!contains(caveats_, caveat)) caveats_.push_back(caveat);
}

GstElement* FileBin::add_appsrc(const GstCaps* caps, const std::function<void()>& restart) {
  GstElement* source = context().pipeline.add({"appsrc", gst::kBase});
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
