#include "outputs/recording/recorder.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "outputs/recording/archive.hpp"
#include "outputs/recording/clip_gate.hpp"
#include "outputs/recording/segment.hpp"
#include "outputs/result_link.hpp"

namespace edgepipe {
namespace {

/// After this long without a frame, or twice the time between the last two, the file is finished.
constexpr std::chrono::seconds kLeastGap{2};
constexpr std::chrono::milliseconds kLeastIdleTime{200};
constexpr double kDay = 24 * 3600;

struct RecordingSettings {
  std::filesystem::path path;
  Container container;
  Duration segment;
  RecordingLimits limits;
  Duration pre_roll;
  Duration post_roll;
};

/// Writes packets to one segment after another.
class Recorder final : public PacketSink {
 public:
  Recorder(const RecordingSettings& settings, const OutputContext& context)
      : target_{settings.container, context.label},
        live_(context.live),
        overwrite_(context.overwrite),
        activity_(context.activity),
        gate_(activity_ ? std::make_unique<ClipGate>(settings.pre_roll, settings.post_roll)
                        : nullptr),
        length_(settings.segment),
        archive_(Archive::of(settings.path)),
        lock_(archive_->survey()),
        writing_{
            .muxing = {.survives_kill = true, .has_camera_sound = context.camera_sound != nullptr},
            .file_sound = context.sound,
            .starts_anew = true} {
    if (std::optional<SoundSource>& sound = writing_.file_sound)
      *sound = {sound->file, sound->tracks, /*is_excerpt=*/true, length_, [] { return false; }};
    if (cuts_a_file() && !overwrite_) refuse_earlier_clips();
    rules_.max_disk = settings.limits.max_disk;
    rules_.max_age = settings.limits.max_age;
    rules_.may_delete = !context.comes_to_an_end;
    rules_.on_early_deletion = [this, tell = context.on_early_deletion](const Deletion& deletion) {
      if (tell) tell(deletion, {latest_index_, last_start_, {}, Clock::now()});
    };
    // One with limits deletes nothing yet, since those who take its events are not listening.
    if (!rules_.has_limits()) archive_->make_room(rules_, 0);
  }

  Demand demand(const Frame& frame) override {
    const FrameTime& time = frame.time;
    latest_index_ = time.index;
    origin_ = time.origin;
    speed_ = time.speed;
    // A live source's timeline keeps pace with the clock, and a file's starts now.
    if (live_ || zero_time_.load() == Clock::time_point{}) zero_time_ = time.received - time.start;
    const bool starts_pre_roll = gate_ && std::exchange(masks_, frame.masks) != frame.masks;
    if (starts_pre_roll) masked_since_ = time.start;
    if (time.start < next_keyframe_.load())
      return starts_pre_roll ? Demand::keyframe : Demand::frame;
    next_keyframe_ = time.start + length_;
    return Demand::keyframe;
  }

  void write(const Packet& packet) override {
    or_give_up([&] { admit(packet); });
    idle_at_ = Clock::now() + kLeastIdleTime;
  }

  void check() override {
    if (Clock::now() < idle_at_) return;
    or_give_up([this] {
      if (live_ && Clock::now() > gap_at_) {
        finish_segment();
        if (gate_) gate_->forget();
        next_keyframe_ = Duration::min();
      }
      archive_->make_room(rules_, segment_ ? segment_->bytes() : 0);
    });
  }

  void finish() override {
    or_give_up([this] { finish_segment(); });
    archive_->release_room();
  }

  OutputStatus status() const override {
    const Archive::Usage usage = archive_->usage();
    const std::scoped_lock lock(files_mutex_);
    return {.frames = written_,
            .dropped = dropped_,
            .alarm = usage.alarm,
            .disk_bytes = usage.bytes,
            .files_deleted = usage.files_deleted,
            .sound = sound_,
            .clips = gate_ ? std::optional(files_.count) : std::nullopt,
            .files = files_};
  }

 private:
  bool cuts_a_file() const { return gate_ && !live_; }

  void refuse_earlier_clips() const {
    const std::filesystem::path clip = archive_->find_clip_of_file();
    if (clip.empty()) return;
    throw UsageError(
        fmt::format("'{}' exists; add --overwrite, or choose another name", clip.string()));
  }

  void admit(const Packet& packet) {
    const Duration interval = packet.start - std::exchange(last_start_, packet.start);
    gap_at_ =
        Clock::now() +
        std::max<Duration>(
            kLeastGap, from_seconds(2 * speed_ * to_seconds(std::max(interval, packet.duration))));
    if (!gate_) return record(packet);

    const FrameTime time{.start = packet.start, .received = zero_time_.load() + packet.start};
    for (const Result& result : activity_->take_until(time)) {
      if (const auto* activity = std::get_if<Activity>(&result.value))
        gate_->follow(result.time.start, *activity, activity_->shift(result, time));
    }
    const bool had_overflowed = gate_->has_overflowed();
    const ClipGate::Verdict verdict = gate_->admit(packet, masked_since_);
    if (gate_->has_overflowed() && !had_overflowed) {
      log::warning(
          fmt::format("'{}': its 'pre_roll' does not fit in {}, so clips may start later; lower "
                      "it, or the 'bitrate'",
                      target_.label, byte_size(ClipGate::kMostKeptBytes)));
    }
    if (verdict.ends_clip) finish_segment();
    for (const Packet& wanted : verdict.packets) record(wanted);
    if (!segment_) archive_->make_room(rules_, 0);
  }

  void record(const Packet& packet) {
    if (packet.is_keyframe && segment_ && is_complete_before(packet)) finish_segment();
    if (packet.is_keyframe && !segment_) {
      archive_->make_room(rules_, Segment::bytes_for(packet));  // Or an empty file would be left.
      begin_segment(packet);
    }
    if (!segment_) {
      ++dropped_;
      return;
    }
    const bool was_small = segment_->bytes() < largest_file_;
    archive_->make_room(rules_, segment_->bytes() + Segment::bytes_for(packet));
    segment_->write(packet);
    written_at_ = std::filesystem::file_time_type::clock::now();
    if (packet.start == segment_->start()) count_file();
    ++written_;
    if (was_small && segment_->bytes() >= largest_file_) next_keyframe_ = Duration::min();
  }

  void count_file() {
    const std::scoped_lock lock(files_mutex_);
    files_.last = segment_->path();
    if (sound_.empty()) sound_ = segment_->sound();
    if (++files_.count == 1) files_.first = files_.last;
  }

  bool is_complete_before(const Packet& keyframe) const {
    const Duration leeway = std::min(keyframe.keyframe_leeway, length_ / 2);
    return keyframe.start + leeway - segment_->start() >= length_ ||
           segment_->bytes() >= largest_file_ || !segment_->can_hold(keyframe) ||
           segment_->was_deleted();
  }

  void begin_segment(const Packet& keyframe) {
    lock_ = archive_->survey();
    largest_file_ = archive_->largest_file(rules_);
    writing_.origin = origin_;
    std::filesystem::path name;
    if (cuts_a_file()) {
      const Duration start = std::max(keyframe.start, Duration{});
      name = archive_->names().name_at(start, ++clips_at_[start]);
    } else {
      writing_.muxing.start = date_of(zero_time_.load() + keyframe.start);
      name = archive_->names().unused_name(*writing_.muxing.start);
      next_keyframe_ = std::max(next_keyframe_.load(), keyframe.start + length_);
    }
    segment_ =
        std::make_unique<Segment>(name, target_, keyframe, cuts_a_file() && overwrite_, writing_);
  }

  void finish_segment() {
    if (!segment_) return;
    segment_->finish();
    // Its date tells the timeline when its footage ends, and a gap is noticed only seconds later.
    std::error_code ignored;
    if (live_) last_write_time(segment_->path(), written_at_, ignored);
    archive_->add(segment_->path());
    if (gate_) log::note(fmt::format("recorded '{}'", segment_->path().string()));
    segment_.reset();
  }

  /// The failure may be the archive's, and the file sound.
  void or_give_up(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      try {
        finish_segment();
      } catch (const Error&) {
        archive_->add(segment_->path());  // If it has its name, it plays up to the failure.
        segment_.reset();
      }
      archive_->release_room();
      throw;
    }
  }

  VideoTarget target_;
  bool live_;
  bool overwrite_;
  std::shared_ptr<ResultLink> activity_;
  std::unique_ptr<ClipGate> gate_;  ///< Null if all is recorded.
  Duration length_;
  Archive::Rules rules_;
  std::shared_ptr<Archive> archive_;
  std::shared_ptr<NameLock> lock_;
  VideoWriter::Setting writing_;

  std::optional<std::uint64_t> masks_;  ///< Of the latest frame that it was asked about.
  std::atomic<Duration> masked_since_{};
  std::atomic<Duration> origin_{};
  std::atomic<double> speed_ = 1;
  std::atomic<Clock::time_point> zero_time_{};
  std::atomic<Duration> next_keyframe_ = Duration::min();
  std::atomic<std::int64_t> dropped_ = 0;
  std::atomic<std::int64_t> written_ = 0;
  std::atomic<std::int64_t> latest_index_ = 0;
  mutable std::mutex files_mutex_;
  RecordedFiles files_;
  std::string sound_;

  // The writer's.
  std::unique_ptr<Segment> segment_;
  std::uint64_t largest_file_ = 0;
  std::map<Duration, int> clips_at_;
  Duration last_start_{};
  std::filesystem::file_time_type written_at_;
  Clock::time_point gap_at_;
  Clock::time_point idle_at_;
};

}  // namespace

std::vector<Parameter> limit_parameters() {
  return {
      {"max_disk", Quantity::bytes(1e5, 1e15), {}, "Its oldest files are deleted past this."},
      {"max_age", Quantity::seconds(1, 36500 * kDay), {}, "Its files are deleted at this age."}};
}

RecordingLimits read_limits(const Arguments& arguments) {
  return {arguments.find<double>("max_disk"), arguments.find_duration("max_age")};
}

std::vector<Parameter> recording_parameters() {
  return joined(
      limit_parameters(),
      {{"segment", Quantity::seconds(1, kDay), {}, "The length of each file of a recording."},
       {"when", Text{256}, {}, "Records only during this stage's events."},
       {"pre_roll", Quantity::seconds(0, 120), {}, "A clip starts at least this long before."},
       {"post_roll", Quantity::seconds(0, 3600), {}, "It ends at least this long after."}});
}

std::optional<OutputSetup> configure_recording(const OutputRequest& request, Container container,
                                               EncoderKeys encoder) {
  using namespace std::chrono_literals;
  const std::optional when = request.arguments.find<std::string>("when");
  const auto time = [&](const char* key) { return request.arguments.find_duration(key); };
  for (const char* roll : {"pre_roll", "post_roll"}) {
    if (when || !time(roll)) continue;
    throw UsageError(origin_of(request.entry, roll),
                     fmt::format("'{}' is for clips; add 'when', as in when: motion", roll));
  }
  const RecordingLimits limits = read_limits(request.arguments);
  if (request.purpose != Purpose::serve && !when && !time("segment") && !limits.max_disk &&
      !limits.max_age)
    return std::nullopt;

  // A clip starts at a keyframe, so with few of them it would start long before it is asked to.
  if (when && !encoder.keyframe_seconds) encoder.usual_keyframe_seconds = 1;
  const RecordingSettings settings{request.path,
                                   container,
                                   time("segment").value_or(5min),
                                   limits,
                                   time("pre_roll").value_or(1s),
                                   time("post_roll").value_or(1s)};
  const auto open = [settings](const OutputContext& context) {
    return std::make_unique<Recorder>(settings, context);
  };
  return OutputSetup{.takes = TakesPackets{open, encoder, when},
                     .file = FileUse::continuous,
                     .is_video = true,
                     .limits = limits};
}

}  // namespace edgepipe
