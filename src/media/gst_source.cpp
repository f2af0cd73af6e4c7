#include "media/gst_source.hpp"

#include <atomic>
#include <mutex>
#include <utility>

#include <fmt/core.h>
#include <gst/app/gstappsink.h>

#include "base/channel.hpp"
#include "base/error.hpp"
#include "base/health.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "media/feed.hpp"
#include "media/frame_clock.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kQueuedFrames = 2;
constexpr std::chrono::seconds kFrameDeadline{60};
constexpr std::chrono::seconds kTrialDeadline{30};  // NVDEC took over 10 s to start on a busy GPU.
constexpr std::chrono::seconds kEndTolerance{1};

std::string no_frame_for(Duration deadline) {
  return fmt::format("no frame came for {:g} s", to_seconds(deadline));
}

/// Nothing for a file played once in real time: it may show one frame for any length of time.
std::optional<Duration> deadline_of(const SourceSpec& spec, const char* key) {
  const bool is_file_like = spec.kind == SourceKind::file || spec.kind == SourceKind::test;
  if (!is_file_like) return from_seconds(spec.options.get<double>(key));
  if (spec.is_paced() && !spec.loops()) return std::nullopt;
  return kFrameDeadline;
}

using Failure = SourceFailure;

std::optional<std::chrono::nanoseconds> valid(GstClockTime time) {
  if (time == GST_CLOCK_TIME_NONE) return std::nullopt;
  return std::chrono::nanoseconds(time);
}

/// feed -> intake -> appsink -> a queue of frames.
class GstSource final : public Source {
 public:
  GstSource(const SourceSpec& spec, const MediaContext& context,
            std::shared_ptr<DecoderChoice> decoders)
      : spec_(spec),
        context_(context),
        decoders_(std::move(decoders)),
        is_live_(spec.is_endless() || spec.is_paced()),
        read_deadline_(deadline_of(spec, "read_timeout")),
        pipeline_([this](GstMessage* message) { on_message(message); }),
        sink_(add_sink()),
        intake_(pipeline_, sink_, context) {}

  GstSource(const GstSource&) = delete;
  GstSource& operator=(const GstSource&) = delete;

  ~GstSource() override {
    frames_.close();
    pipeline_.stop();
  }

  /// Returns why no first frame came; nothing if it did.
  std::optional<Failure> start(bool may_borrow_our_memory, const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { fail("it was stopped"); });
    const auto frame_due = Clock::now() + first_deadline();
    try {
      feed_ = add_feed(may_borrow_our_memory);
    } catch (const Error& error) {
      return Failure{error.what(), error.what()};
    }
    if (spec_.kind == SourceKind::gst && pipeline_.pause()) {
      is_live_ = true;
      gst::set(sink_, "sync", "false");
    }
    if (!failure()) pipeline_.play();
    const Duration trial = std::min<Duration>(kTrialDeadline, first_deadline());
    if (!frames_.wait_for(trial) && !decoders_->hardware_on_trial().empty())
      fail(no_frame_for(trial));
    if (!frames_.wait_for(frame_due - Clock::now()))
      fail_for_silence(no_frame_for(first_deadline()));
    first_ = frames_.pop();
    if (first_ && !is_end_mark(*first_)) {
      for (const std::string& caveat : joined(feed_->caveats(), losses_)) warn(caveat);
      return std::nullopt;
    }
    fail("it has no picture that can be decoded");
    Failure failed = failure().value_or(Failure{});
    failed.had_started = true;
    failed.borrowed_our_memory = feed_->borrows_our_memory();
    return failed;
  }

  bool is_live() const override { return is_live_; }
  bool gives_surfaces() const override { return gives_surfaces_; }
  std::optional<std::chrono::nanoseconds> duration() const override { return feed_->duration(); }

  SourceStatus status() const override {
    SourceStatus status{
        .state = SourceState::up, .format = first_format_, .decoder = feed_->decoder()};
    const std::scoped_lock lock(mutex_);
    status.counts = counts_;
    status.counts.damaged = feed_->damaged_frames();
    return status;
  }

  std::optional<Frame> read() override {
    if (first_) return std::exchange(first_, std::nullopt);
    while (true) {
      if (read_deadline_ && !frames_.wait_for(*read_deadline_)) {
        fail_for_silence(no_frame_for(*read_deadline_));
      }
      std::optional<Frame> frame = frames_.pop();
      if (!frame) break;
      if (!is_end_mark(*frame)) return frame;
      if (!rewind()) return std::nullopt;
    }
    if (const std::optional failed = failure()) {
      throw Error(cannot_read(spec_.label(), failed->explanation));
    }
    if (ended_) warn_of_early_end();
    return std::nullopt;
  }

  void interrupt() override { frames_.close(); }

 private:
  GstElement* add_sink() {
    GstElement* sink = pipeline_.add({"appsink", gst::kBase});
    const bool on_time = is_live_ && !spec_.is_camera();
    g_object_set(sink, "sync", on_time ? TRUE : FALSE, "enable-last-sample", FALSE, nullptr);
    GstAppSinkCallbacks callbacks{};
    callbacks.new_sample = [](GstAppSink* full, gpointer self) {
      const gst::Ptr<GstSample> sample(gst_app_sink_pull_sample(full));
      return sample ? static_cast<GstSource*>(self)->on_sample(sample.get()) : GST_FLOW_FLUSHING;
    };
    gst_app_sink_set_callbacks(GST_APP_SINK(sink), &callbacks, this, nullptr);
    return sink;
  }

  std::unique_ptr<Feed> add_feed(bool may_borrow_our_memory) {
    const FeedSite site{spec_, context_, pipeline_, intake_, *decoders_};
    switch (spec_.kind) {
      case SourceKind::test: return add_test_feed(site);
      case SourceKind::csi: return add_csi_feed(site);
      case SourceKind::v4l2: return add_v4l2_feed(site, may_borrow_our_memory);
      case SourceKind::rtsp: return add_rtsp_feed(site);
      case SourceKind::gst: return add_gst_feed(site);
      case SourceKind::file: break;
    }
    return add_file_feed(site);
  }

  Duration first_deadline() const {
    return deadline_of(spec_, "first_frame_timeout").value_or(kFrameDeadline);
  }

  /// It follows the last frame of a source that loops: only the reader's thread may seek.
  static bool is_end_mark(const Frame& frame) { return frame.planes.empty(); }

  /// Seeking leaves no gap, where opening the file again would. A single picture has no speed.
  bool rewind() {
    if (spec_.kind != SourceKind::file || frames_in_pass_.exchange(0) < 2) return false;
    const health::MustFinish scope("rewinding a file");
    return gst_element_seek_simple(pipeline_.element(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0) !=
           FALSE;
  }

  void fail_for_silence(const std::string& symptom) {
    fail(Failure{symptom, feed_->explain_silence(symptom)});
  }

  void fail(const std::string& cause) { fail(Failure{cause, cause}); }

  void fail(const Failure& failure) {
    {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = failure;
    }
    frames_.close();
  }

  std::optional<Failure> failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
  }

  void on_message(GstMessage* message) {
    if (!feed_) return;
    feed_->observe(message);
    if (message->type == GST_MESSAGE_EOS) on_end();
    if (message->type != GST_MESSAGE_ERROR) return;
    const gst::ErrorReport report = gst::error_of(message);
    if (gst::is_posted_by_us(*report.error)) return fail(report.error->message);
    const bool of_network = report.error->domain == GST_RESOURCE_ERROR &&
                            std::string_view(GST_OBJECT_NAME(message->src)).starts_with("rtspsrc");
    fail(Failure{report.error->message, feed_->explain(report), of_network});
  }

  void on_end() {
    if (spec_.is_camera()) {
      const std::string symptom = "the camera ended its stream";
      return fail(
          Failure{symptom, feed_->explain_silence(symptom), spec_.kind == SourceKind::rtsp});
    }
    if (spec_.loops()) return queue_live({});
    ended_ = true;
    frames_.close();
  }

  void queue_live(Frame frame) {
    if (!frames_.push_dropping_oldest(std::move(frame))) return;
    const std::scoped_lock lock(mutex_);
    ++counts_.dropped;
  }

  GstFlowReturn on_sample(GstSample* sample) {
    try {
      Frame frame = to_frame(sample);
      if (!is_live_) return frames_.push(std::move(frame)) ? GST_FLOW_OK : GST_FLOW_FLUSHING;
      queue_live(std::move(frame));
      return GST_FLOW_OK;
    } catch (const std::exception& error) {
      fail(error.what());
      return GST_FLOW_ERROR;
    }
  }

  Frame to_frame(GstSample* sample) {
    const Clock::time_point received = Clock::now();
    if (frames_in_pass_++ == 0) clock_.restart();
    Intake::Picture picture = intake_.take(sample, feed_->stream_tags());
    adopt_format(picture);
    const GstBuffer* buffer = gst_sample_get_buffer(sample);
    Frame frame{format_, std::move(picture.planes),
                clock_.next(valid(buffer->pts), valid(buffer->duration), format_.frame_rate)};
    frame.time.received = received;

    // A container's length counts from its own zero, which may come before the first frame.
    const std::optional position = valid(
        gst_segment_to_stream_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, buffer->pts));
    reached_ =
        std::max(frame.time.start, position.value_or(frame.time.start)) + frame.time.duration;

    const std::scoped_lock lock(mutex_);
    counts_.cpu_copied_bytes += picture.cpu_copied_bytes;
    return frame;
  }

  /// The first frame's format holds for all of a file. A live source's may change in all but rate.
  void adopt_format(const Intake::Picture& picture) {
    const std::optional before = std::exchange(latest_format_, picture.format);
    if (before == picture.format) return;
    VideoFormat stated = picture.format;
    if (is_yuv(stated.pixels)) {
      stated.matrix = spec_.options.find<ColorMatrix>("matrix").value_or(stated.matrix);
      stated.range = spec_.options.find<ColorRange>("range").value_or(stated.range);
    }
    const auto change = [&] {
      return fmt::format("its picture changes from {} to {}", describe(format_), describe(stated));
    };
    if (!before) {
      first_format_ = format_ = stated;
      gives_surfaces_ = picture.in_surface;
      losses_ = intake_.losses();
    } else if (is_live_) {
      stated.frame_rate = format_.frame_rate;
      format_ = stated;
    } else if (stated.pixels != format_.pixels || plane_shapes(stated) != plane_shapes(format_)) {
      throw Error(change() + ", which is not supported; cut the file there");
    } else if (stated.matrix != format_.matrix || stated.range != format_.range) {
      if (std::exchange(warned_of_colors_, true)) return;
      warn(change() + ", but is all read as the first");
    }
  }

  void warn(const std::string& text) const {
    context_.on_caveat(fmt::format("'{}': {}", spec_.label(), text));
  }

  /// Demuxers end a damaged file early without a word. Sound that outlasts the video looks the
  /// same, so this is no error.
  void warn_of_early_end() const {
    const std::optional promised = feed_->duration();
    if (!promised) return;
    const auto tolerance = std::min<std::chrono::nanoseconds>(*promised / 4, kEndTolerance);
    if (*promised - reached_.load() <= tolerance) return;
    using Seconds = std::chrono::duration<double>;
    warn(fmt::format("its video ends at {:.1f} s of {:.1f} s; it may be damaged or cut short",
                     Seconds(reached_.load()).count(), Seconds(*promised).count()));
  }

  SourceSpec spec_;
  MediaContext context_;
  std::shared_ptr<DecoderChoice> decoders_;
  std::atomic<bool> is_live_;
  std::optional<Duration> read_deadline_;
  Channel<Frame> frames_{kQueuedFrames};
  std::optional<Frame> first_;

  // The streaming thread's. The first three are settled before it queues the first frame.
  VideoFormat first_format_;
  bool gives_surfaces_ = false;
  std::vector<std::string> losses_;
  VideoFormat format_;
  std::optional<VideoFormat> latest_format_;
  FrameClock clock_;
  bool warned_of_colors_ = false;

  std::atomic<std::chrono::nanoseconds> reached_{};
  std::atomic<std::int64_t> frames_in_pass_ = 0;
  std::atomic<bool> ended_ = false;

  mutable std::mutex mutex_;
  SourceCounts counts_;
  std::optional<Failure> failure_;

  std::unique_ptr<Feed> feed_;
  gst::Pipeline pipeline_;
  GstElement* sink_;
  Intake intake_;
};

}  // namespace

std::variant<std::unique_ptr<Source>, SourceFailure> try_source(
    const SourceSpec& spec, const MediaContext& context, std::shared_ptr<DecoderChoice> decoders,
    bool may_borrow_our_memory, const std::stop_token& stop) {
  auto source = std::make_unique<GstSource>(spec, context, std::move(decoders));
  if (std::optional failure = source->start(may_borrow_our_memory, stop)) return *failure;
  return source;
}

std::string cannot_read(const std::string& label, const std::string& cause) {
  return fmt::format("cannot read '{}': {}", label, cause);
}

}  // namespace edgepipe
