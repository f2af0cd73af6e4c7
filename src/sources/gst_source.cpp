#include "sources/gst_source.hpp"

#include <atomic>
#include <mutex>
#include <utility>

#include <fmt/core.h>
#include <gst/app/gstappsink.h>

#include "base/channel.hpp"
#include "base/error.hpp"
#include "base/health.hpp"
#include "base/metronome.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "sources/decoding/frame_maker.hpp"
#include "sources/feed.hpp"
#include "sources/network/feeds.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kQueuedFrames = 2;
constexpr std::chrono::seconds kFrameDeadline{60};
constexpr std::chrono::seconds kTrialDeadline{30};  // NVDEC took over 10 s to start on a busy GPU.
constexpr std::chrono::seconds kSeekMargin{1};
constexpr std::chrono::seconds kTimeToDrain{2};  // After a file's error.
constexpr std::chrono::milliseconds kGlance{250};

std::string no_frame_for(Duration deadline) {
  return fmt::format("no frame came for {:g} s", to_seconds(deadline));
}

/// Nothing for a pipe, or a file played once in real time: a frame may take any length of time.
std::optional<Duration> deadline_of(const SourceSpec& spec, const char* key) {
  const bool is_file_like = spec.kind == SourceKind::file || spec.kind == SourceKind::test;
  if (!is_file_like) return from_seconds(spec.options.get<double>(key));
  if ((spec.is_paced() && !spec.loops()) || spec.is_pipe()) return std::nullopt;
  return kFrameDeadline;
}

using Failure = SourceFailure;

std::unique_ptr<Feed> add_feed(const FeedSite& site, bool may_borrow_our_memory) {
  switch (site.spec.kind) {
    case SourceKind::file: return add_file_feed(site);
    case SourceKind::test: return add_test_feed(site);
    case SourceKind::csi: return add_csi_feed(site);
    case SourceKind::v4l2: return add_v4l2_feed(site, may_borrow_our_memory);
    case SourceKind::gst: return add_gst_feed(site);
    default: return add_network_feed(site);
  }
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
        wanted_from_(from_seconds(spec.options.find<double>("start").value_or(0))),
        pipeline_([this](GstMessage* message) { on_message(message); }),
        sink_(add_sink()),
        intake_(pipeline_, sink_, context) {}

  GstSource(const GstSource&) = delete;
  GstSource& operator=(const GstSource&) = delete;

  ~GstSource() override {
    closing_.request_stop();
    frames_.close();
    pipeline_.stop();
  }

  /// Returns why no first frame came; nothing if it did.
  std::optional<Failure> start(bool may_borrow_our_memory, const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] {
      fail("it was stopped");
      closing_.request_stop();
    });
    auto frame_due = Clock::now() + first_deadline();
    try {
      feed_ = add_feed({spec_, context_, pipeline_, intake_, *decoders_, closing_.get_token()},
                       may_borrow_our_memory);
    } catch (const Error& error) {
      return Failure{error.what(), error.what()};
    }
    if (spec_.is_paced() && (spec_.kind == SourceKind::file || forced_rate_of(spec_, *feed_))) {
      // GStreamer would go by the stamps as they are, and sit out all before the first wanted one.
      gst::set(sink_, "sync", "false");
      metronome_.emplace();
    }
    if (spec_.kind == SourceKind::gst && pipeline_.pause()) {
      is_live_ = true;
      gst::set(sink_, "sync", "false");
    }
    const Duration trial = std::min<Duration>(kTrialDeadline, first_deadline());
    if (seek_towards_start(trial)) frame_due = Clock::now() + first_deadline();
    if (!failure()) pipeline_.play();
    if (!wait_for_frame(trial) && !decoders_->hardware_on_trial().empty())
      fail(no_frame_for(trial));
    if (!wait_for_frame(spec_.is_pipe() ? std::nullopt : std::optional(frame_due - Clock::now())))
      fail_for_silence(no_frame_for(first_deadline()));
    first_ = frames_.pop();
    if (first_ && !is_end_mark(*first_)) {
      first_format_ = first_->format;
      first_sound_tracks_ = wanted_sound_tracks();
      warn_of_caveats();
      if (wanted_sound_tracks() > 0 && !spec_.can_give_sound())
        context_.warn(spec_.label(), kSoundIsLost);
      // It is a single picture, and a reader that wants no more would never come to the end.
      if (feed_->forced_rate() == Fraction{0, 1}) reached_end_ = true;
      return std::nullopt;
    }
    const std::string found = damage();
    fail(found.empty() ? "it has no picture that can be decoded" : found);
    Failure failed = failure().value_or(Failure{});
    failed.had_started = true;
    failed.borrowed_our_memory = feed_->borrows_our_memory();
    failed.may_work_over_udp = feed_->may_work_over_udp();
    return failed;
  }

  bool is_live() const override { return is_live_; }
  bool gives_surfaces() const override { return gives_surfaces_; }
  std::optional<std::chrono::nanoseconds> duration() const override { return feed_->duration(); }

  SourceStatus status() const override {
    SourceStatus status{
        .state = SourceState::up, .format = first_format_, .decoder = feed_->decoder()};
    status.in_cuda_memory = intake_.accepts_cuda_memory();
    status.sound_tracks = spec_.can_give_sound() ? wanted_sound_tracks() : 0;
    status.reached_end = reached_end_;
    if (const std::string found = damage(); !found.empty() && (reached_end_ || is_past_excerpt_))
      status.damage = fmt::format("cannot read all of '{}': {}", spec_.label(), found);
    status.tags = feed_->file_tags();
    const std::scoped_lock lock(mutex_);
    status.counts = counts_;
    status.counts.damaged = feed_->damaged_frames();
    return status;
  }

  std::optional<Frame> read() override {
    if (first_) return std::exchange(first_, std::nullopt);
    while (true) {
      if (!wait_for_frame(read_deadline_))
        fail_for_silence(no_frame_for(read_deadline_.value_or(Duration{})));
      std::optional<Frame> frame = frames_.pop();
      if (!frame) break;
      const std::optional length = spec_.options.find<double>("duration");
      if (length &&
          frame->time.start + frame->time.duration >= wanted_from_ + from_seconds(*length))
        is_past_excerpt_ = true;
      if (!is_end_mark(*frame)) return frame;
      if (!rewind()) return std::nullopt;
    }
    if (const std::optional failed = failure()) {
      throw Error(cannot_read(spec_.label(), failed->explanation));
    }
    if (ended_ && !interrupted_) reached_end_ = true;
    warn_of_caveats();
    if (wanted_sound_tracks() > first_sound_tracks_)
      context_.warn(spec_.label(), "its sound begins partway, and is not copied");
    return std::nullopt;
  }

  void interrupt() override {
    interrupted_ = true;
    frames_.close();
  }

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

  Duration first_deadline() const {
    return deadline_of(spec_, "first_frame_timeout").value_or(kFrameDeadline);
  }

  int wanted_sound_tracks() const {
    return spec_.options.find<bool>("audio").value_or(true) ? feed_->sound_tracks() : 0;
  }

  void warn_of_caveats() {
    for (const std::string& caveat : joined(feed_->caveats(), losses_)) {
      if (!contains(told_, caveat)) context_.warn(spec_.label(), told_.emplace_back(caveat));
    }
  }

  /// Returns false once the deadline has passed. After damage, a short silence is the end.
  bool wait_for_frame(std::optional<Duration> deadline) {
    const Clock::time_point began = Clock::now();
    while (!frames_.wait_for(std::min<Duration>(deadline.value_or(kGlance), kGlance))) {
      const Duration waited = Clock::now() - began;
      if (waited > kTimeToDrain && !late_error().empty()) on_end();
      if (deadline && waited >= *deadline) return false;
    }
    return true;
  }

  /// Times count from the first frame, so that is decoded first. The reader drops what is too
  /// early.
  bool seek_towards_start(Duration patience) {
    const Duration skipped = wanted_from_ - kSeekMargin;
    if (skipped <= Duration{} || spec_.kind != SourceKind::file || forced_rate_of(spec_, *feed_))
      return false;
    pipeline_.pause();
    const Clock::time_point deadline = Clock::now() + patience;
    gst::Ptr<GstSample> first;
    while (!first && !failure() && late_error().empty() && Clock::now() < deadline) {
      first.reset(gst_app_sink_try_pull_preroll(GST_APP_SINK(sink_), Duration(kGlance).count()));
    }
    if (!first) return false;
    const std::optional origin = feed_->facts_of(*gst_sample_get_buffer(first.get())).time;
    if (!origin || !feed_->skip_to(*origin + skipped)) return false;
    maker_.clock().start_from(*origin);
    return seek();
  }

  /// The feed knows where to.
  bool seek() {
    return gst_element_seek_simple(pipeline_.element(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0) !=
           FALSE;
  }

  /// It follows the last frame of a source that loops: only the reader's thread may seek.
  static bool is_end_mark(const Frame& frame) { return frame.planes.empty(); }

  /// Seeking leaves no gap, where opening the file again would. A single picture has no speed.
  bool rewind() {
    if (spec_.kind != SourceKind::file || frames_in_pass_.exchange(0) < 2) return false;
    const health::MustFinish scope("rewinding a file");
    return seek();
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

  std::string late_error() const {
    const std::scoped_lock lock(mutex_);
    return late_error_;
  }

  std::string damage() const { return feed_->damage().empty() ? late_error() : feed_->damage(); }

  void on_message(GstMessage* message) {
    if (!feed_) return;
    feed_->observe(message);
    if (message->type == GST_MESSAGE_EOS) on_end();
    if (message->type != GST_MESSAGE_ERROR) return;
    const gst::ErrorReport report = gst::error_of(message);
    if (gst::is_posted_by_us(*report.error)) return fail(report.error->message);
    const std::string cause = feed_->explain(report);
    if (cause.empty()) return;
    // A hardware decoder's failure is seldom the file's fault.
    const bool is_under_way = frames_in_pass_ > 0 && decoders_->hardware_on_trial().empty();
    if (spec_.kind == SourceKind::file && !spec_.loops() && is_under_way) {
      const std::scoped_lock lock(mutex_);
      if (late_error_.empty()) late_error_ = cause;
      return;
    }
    fail(Failure{report.error->message, cause, is_network_error(message, report)});
  }

  void on_end() {
    if (spec_.is_camera()) {
      const std::string symptom = "the camera ended its stream";
      return fail(Failure{symptom, feed_->explain_silence(symptom), spec_.is_on_network()});
    }
    if (spec_.loops()) return frames_.push_beyond_capacity({});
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
      const Duration since_wanted = frame.time.start - wanted_from_;
      if (metronome_ && since_wanted >= Duration{}) {
        metronome_->wait_for(frame.time.start, closing_.get_token());
        frame.time.received = Clock::now();
      }
      // Up to the first wanted frame, a drop would be of one that the reader leaves out anyway.
      if (!is_live_ || (metronome_ && since_wanted < frame.time.duration))
        return frames_.push(std::move(frame)) ? GST_FLOW_OK : GST_FLOW_FLUSHING;
      queue_live(std::move(frame));
      return GST_FLOW_OK;
    } catch (const std::exception& error) {
      fail(error.what());
      return GST_FLOW_ERROR;
    }
  }

  Frame to_frame(GstSample* sample) {
    const Clock::time_point received = Clock::now();
    Intake::Picture picture = intake_.take(sample, feed_->stream_tags());
    const std::uint64_t copied = picture.cpu_copied_bytes;
    if (frames_in_pass_++ == 0 && has_begun_) maker_.clock().restart();
    if (!std::exchange(has_begun_, true)) {
      gives_surfaces_ = picture.in_surface;
      losses_ = intake_.losses();
      goes_by_arrival_ = spec_.kind == SourceKind::gst && lacks_times(pipeline_.element(), sample);
      if (goes_by_arrival_) is_live_ = true;
    }
    const FrameFacts facts = goes_by_arrival_ ? FrameFacts{received.time_since_epoch()}
                                              : feed_->facts_of(*gst_sample_get_buffer(sample));
    Frame frame = maker_.make(std::move(picture), facts, *feed_);
    frame.time.received = received;
    const std::scoped_lock lock(mutex_);
    counts_.cpu_copied_bytes += copied;
    return frame;
  }

  SourceSpec spec_;
  MediaContext context_;
  std::shared_ptr<DecoderChoice> decoders_;
  std::atomic<bool> is_live_;
  std::optional<Duration> read_deadline_;
  Duration wanted_from_;
  std::optional<Metronome> metronome_;
  Channel<Frame> frames_{kQueuedFrames};
  std::optional<Frame> first_;

  VideoFormat first_format_;
  int first_sound_tracks_ = 0;
  std::vector<std::string> told_;

  // The streaming thread's. The first two are settled before it queues the first frame.
  bool gives_surfaces_ = false;
  std::vector<std::string> losses_;
  bool has_begun_ = false;
  bool goes_by_arrival_ = false;
  FrameMaker maker_{spec_};

  std::atomic<bool> reached_end_ = false;
  std::atomic<std::int64_t> frames_in_pass_ = 0;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> is_past_excerpt_ = false;
  std::atomic<bool> interrupted_ = false;
  std::stop_source closing_;

  mutable std::mutex mutex_;
  SourceCounts counts_;
  std::optional<Failure> failure_;
  std::string late_error_;  ///< Of a file, whose frames that are on their way are still given.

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

}  // namespace edgepipe
