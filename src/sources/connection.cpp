#include "sources/connection.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sources/source_tap.hpp"
#include "sources/source_type.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kTrialTimeout{30};  // NVDEC took over 10 s to start on a busy GPU.
constexpr std::chrono::seconds kTimeToDrain{2};

std::string no_frame_for(Duration timeout) {
  return fmt::format("no frame came for {:g} s", to_seconds(timeout));
}

/// Nothing for a pipe, or a file played once in real time: a frame may take any length of time.
std::optional<Duration> read_timeout_of(const SourceSpec& spec) {
  const bool may_rest = (spec.is_paced() && !spec.loops()) || spec.is_pipe();
  return may_rest && !spec.first_frame_timeout() ? std::nullopt : std::optional(spec.timeouts.read);
}

/// One GStreamer pipeline, from a `SourceBin` to a `SourceQueue`. It keeps the deadlines, and makes
/// the pipeline's messages into an end or a failure.
class SourceConnection final : public Source {
 public:
  SourceConnection(SourceSpec spec, MediaContext context, std::shared_ptr<DecoderChoice> decoders)
      : spec_(std::move(spec)), context_(std::move(context)), decoders_(std::move(decoders)) {}

  ~SourceConnection() override {
    closing_.request_stop();
    queue_.close();
    pipeline_.stop();
  }

  /// Returns why no first frame came; nothing if it did.
  std::optional<SourceFailure> start(bool uses_fallback, const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] {
      queue_.fail("it was stopped");
      closing_.request_stop();
    });
    const Duration timeout = spec_.timeouts.first_frame;
    auto frame_due = Clock::now() + timeout;
    try {
      if (context_.tap) context_.tap->begin_connection(spec_);
      bin_ = spec_.settings->add_bin({spec_, context_, pipeline_, queue_.importer(), queue_,
                                      *decoders_, closing_.get_token(), uses_fallback});
    } catch (const Error& error) {
      return SourceFailure{error.what(), error.what()};
    }
    queue_.attach(*bin_);
    const Duration trial = std::min<Duration>(kTrialTimeout, timeout);
    if (bin_->prepare(trial)) frame_due = Clock::now() + timeout;
    if (!queue_.failure()) pipeline_.play();
    if (!wait_for_frame(trial) && !decoders_->hardware_on_trial().empty())
      queue_.fail(no_frame_for(trial));
    if (!wait_for_frame(spec_.is_pipe() ? std::nullopt : std::optional(frame_due - Clock::now())))
      fail_for_silence(no_frame_for(timeout));
    first_ = queue_.pop();
    if (!first_ || SourceQueue::is_end_of_pass(*first_)) return failure_to_start();

    first_format_ = first_->format;
    first_sound_tracks_ = wanted_sound_tracks();
    warn_of_caveats();
    if (wanted_sound_tracks() > 0 && !spec_.can_give_sound())
      context_.warn(spec_.label(), why_sound_is_lost(spec_));
    // A reader that wants no more would never come to the end.
    if (bin_->is_single_picture()) reached_end_ = true;
    return std::nullopt;
  }

  bool is_live() const override { return queue_.is_live(); }
  bool gives_surfaces() const override { return queue_.gives_surfaces(); }
  std::optional<Duration> duration() const override { return bin_->duration(); }

  SourceStatus status() const override {
    SourceStatus status{.state = SourceState::up,
                        .counts = queue_.counts(),
                        .format = first_format_,
                        .decoder = bin_->decoder(),
                        .is_decoded = spec_.is_decoded,
                        .in_cuda_memory = queue_.accepts_cuda_memory(),
                        .sound_tracks = spec_.can_give_sound() ? wanted_sound_tracks() : 0,
                        .tags = bin_->file_tags(),
                        .reached_end = reached_end_};
    status.counts.damaged = bin_->damaged_frames();
    if (const std::string found = bin_->damage();
        !found.empty() && (reached_end_ || is_past_excerpt_))
      status.damage = fmt::format("cannot read all of '{}': {}", spec_.label(), found);
    return status;
  }

  std::optional<Frame> read() override {
    if (first_) return std::exchange(first_, std::nullopt);
    while (true) {
      if (!wait_for_frame(read_timeout_)) fail_for_silence(no_frame_for(spec_.timeouts.read));
      std::optional<Frame> frame = queue_.pop();
      if (!frame) break;
      const Duration reached = frame->time.start + frame->time.duration;
      if (const std::optional length = spec_.duration();
          length && reached >= spec_.start().value_or(Duration{}) + *length)
        is_past_excerpt_ = true;
      if (!SourceQueue::is_end_of_pass(*frame)) return frame;
      if (!bin_->rewind()) return std::nullopt;
    }
    if (const std::optional failed = queue_.failure())
      throw Error(cannot_read(spec_.label(), failed->explanation));
    if (ended_ && !interrupted_) reached_end_ = true;
    warn_of_caveats();
    if (wanted_sound_tracks() > first_sound_tracks_)
      context_.warn(spec_.label(), "its sound begins partway, and is not copied");
    return std::nullopt;
  }

  void interrupt() override {
    interrupted_ = true;
    queue_.close();
  }

 private:
  int wanted_sound_tracks() const { return spec_.audio != false ? bin_->sound_tracks() : 0; }

  void warn_of_caveats() {
    for (const std::string& caveat : joined(bin_->caveats(), queue_.losses())) {
      if (!contains(warned_, caveat)) context_.warn(spec_.label(), warned_.emplace_back(caveat));
    }
  }

  /// Returns false once the time is up.
  bool wait_for_frame(std::optional<Duration> timeout) {
    const Clock::time_point began = Clock::now();
    while (!queue_.wait_for(std::min(timeout.value_or(kSourcePollInterval), kSourcePollInterval))) {
      const Duration waited = Clock::now() - began;
      if (waited > kTimeToDrain && is_draining_) on_end();
      if (timeout && waited >= *timeout) return false;
    }
    return true;
  }

  SourceFailure failure_to_start() {
    const std::string damage = bin_->damage();
    queue_.fail(damage.empty() ? "it has no picture that can be decoded" : damage);
    SourceFailure failure = queue_.failure().value_or(SourceFailure{});
    failure.had_started = true;
    failure.fallback = bin_->fallback_after(failure.cause);
    return failure;
  }

  void fail_for_silence(const std::string& symptom, bool is_of_network = false) {
    queue_.fail({symptom, bin_->explain_silence(symptom), is_of_network});
  }

  void on_message(GstMessage* message) {
    if (!bin_) return;
    bin_->observe(message);
    if (message->type == GST_MESSAGE_ERROR) on_error(message);
    if (message->type != GST_MESSAGE_EOS) return;
    if (!spec_.is_camera()) return on_end();
    fail_for_silence("the camera ended its stream", bin_->is_network_failure(message));
  }

  void on_error(GstMessage* message) {
    const gst::ErrorReport report = gst::error_of(message);
    if (gst::is_posted_by_us(*report.error)) return queue_.fail(report.error->message);
    const std::string cause = bin_->explain(report);
    if (cause.empty()) return;
    if (bin_->take_as_damage(cause)) {
      is_draining_ = true;
    } else {
      queue_.fail({report.error->message, cause, bin_->is_network_failure(message)});
    }
  }

  void on_end() {
    if (spec_.loops()) return queue_.end_pass();
    ended_ = true;
    queue_.close();
  }

  SourceSpec spec_;
  MediaContext context_;
  std::shared_ptr<DecoderChoice> decoders_;
  std::optional<Duration> read_timeout_ = read_timeout_of(spec_);

  std::optional<Frame> first_;
  VideoFormat first_format_;
  int first_sound_tracks_ = 0;
  std::vector<std::string> warned_;

  std::atomic<bool> is_draining_ = false;  ///< After damage, a short silence is the end.
  std::atomic<bool> ended_ = false;        ///< The pipeline has.
  std::atomic<bool> reached_end_ = false;  ///< The reader has.
  std::atomic<bool> is_past_excerpt_ = false;
  std::atomic<bool> interrupted_ = false;
  std::stop_source closing_;

  std::unique_ptr<SourceBin> bin_;
  gst::Pipeline pipeline_{[this](GstMessage* message) { on_message(message); }};
  SourceQueue queue_{spec_, context_, pipeline_, closing_.get_token()};
};

}  // namespace

std::variant<std::unique_ptr<Source>, SourceFailure> try_connection(
    const SourceSpec& spec, const MediaContext& context, std::shared_ptr<DecoderChoice> decoders,
    bool uses_fallback, const std::stop_token& stop) {
  auto source = std::make_unique<SourceConnection>(spec, context, std::move(decoders));
  if (std::optional failure = source->start(uses_fallback, stop)) return *failure;
  return source;
}

}  // namespace edgepipe
