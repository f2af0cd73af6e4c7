#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "base/channel.hpp"
#include "base/text.hpp"
#include "outputs/packet_sink.hpp"
#include "outputs/recording/archive.hpp"
#include "outputs/recording/clip_gate.hpp"
#include "outputs/recording/segment.hpp"

namespace edgepipe {
namespace {

constexpr double kUsualSegmentSeconds = 300;
constexpr double kUsualRollSeconds = 1;

/// What a slow disk may fall behind by: 17 s at 30 fps.
constexpr std::size_t kDiskBacklog = 512;

/// After this long without a frame, or twice the time between the last two, the file is finished.
constexpr std::chrono::seconds kLeastGap{2};
constexpr std::chrono::milliseconds kTick{250};

Archive::Rules rules_of(const Arguments& options, const OutputSetting& setting) {
  Archive::Rules rules;
  if (const std::optional bytes = options.find<double>("max_disk")) {
    rules.max_disk = static_cast<std::uint64_t>(*bytes);
  }
  if (const std::optional age = options.find<double>("max_age")) rules.max_age = from_seconds(*age);
  rules.may_delete = !setting.comes_to_an_end;
  return rules;
}

std::unique_ptr<ClipGate> gate_of(const OutputTarget& target) {
  const auto roll = [&](const char* key) {
    return from_seconds(target.options.find<double>(key).value_or(kUsualRollSeconds));
  };
  return target.when() ? std::make_unique<ClipGate>(roll("pre_roll"), roll("post_roll")) : nullptr;
}

/// Writes packets to one segment after another, on a thread of its own.
class Recorder final : public PacketSink {
 public:
  Recorder(const OutputTarget& target, const OutputSetting& setting)
      : target_(target),
        live_(setting.live),
        overwrite_(setting.overwrite),
        gate_(gate_of(target)),
        length_(
            from_seconds(target.options.find<double>("segment").value_or(kUsualSegmentSeconds))),
        rules_(rules_of(target.options, setting)),
        archive_(Archive::of(target.path)),
        lock_(archive_->survey()) {
    if (cuts_a_file() && !overwrite_) refuse_earlier_clips();
    rules_.on_early_deletion = [this, tell = setting.on_early_deletion](const Deletion& deletion) {
      if (tell) tell(deletion, {latest_index_, last_start_, {}, Clock::now()});
    };
    // One with limits deletes nothing yet, since those who take its events are not listening.
    if (!rules_.has_limits()) archive_->make_room(rules_, 0);
    writer_ = std::async(std::launch::async, [this] { write_all(); });
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override { packets_.close(); }

  void follow(const Frame& frame) override {
    latest_index_ = frame.time.index;
    if (!gate_) return;
    gate_->follow(frame.time.start, frame.activity);
    const Duration masked_since = frame.activity.masked_since;
    starts_pre_roll_ = std::exchange(masked_since_, masked_since) != masked_since;
  }

  Demand demand(const FrameTime& time) override {
    check();
    // A live source's timeline keeps pace with the clock, and a file's starts now.
    if (live_ || zero_time_.load() == Clock::time_point{}) zero_time_ = time.received - time.start;
    if (time.start < next_keyframe_.load())
      return starts_pre_roll_ ? Demand::keyframe : Demand::frame;
    next_keyframe_ = time.start + length_;
    return Demand::keyframe;
  }

  void take(Packet packet) override {
    if (!live_) {
      packets_.push(std::move(packet));
      return;
    }
    const bool decodable = packet.is_keyframe || !has_lost_packet_;
    has_lost_packet_ = !decodable || !packets_.try_push(std::move(packet));
    if (has_lost_packet_) ++dropped_;
  }

  void check() override {
    if (is_ready(writer_)) writer_.get();
  }

  void finish() override {
    packets_.close();
    writer_.get();
  }

  void abort() override { packets_.close(); }

  void add_to(OutputStatus& status) const override {
    const Archive::Usage usage = archive_->usage();
    status.disk_bytes = usage.bytes;
    status.files_deleted = usage.files_deleted;
    status.alarm = has_lost_packet_ ? "the disk does not keep up, so frames are lost" : usage.alarm;
    status.dropped += dropped_;
    status.frames = gate_ ? written_.load() : status.frames - dropped_;
    const std::scoped_lock lock(files_mutex_);
    if (gate_) status.clips = files_.count;
    status.files = files_;
  }

 private:
  bool cuts_a_file() const { return gate_ && !live_; }

  void refuse_earlier_clips() const {
    const std::filesystem::path clip = archive_->find_clip_of_file();
    if (clip.empty()) return;
    throw UsageError(
        fmt::format("'{}' exists; add --overwrite, or choose another name", clip.string()));
  }

  void write_all() {
    try {
      while (write_next()) continue;
      finish_segment();
      archive_->release_room();
    } catch (...) {
      give_up();
      throw;
    }
  }

  /// Returns false at the end.
  bool write_next() {
    if (!packets_.wait_for(kTick)) {
      if (live_ && Clock::now() > gap_at_) {
        finish_segment();
        if (gate_) gate_->forget();
        next_keyframe_ = Duration::min();
      }
      archive_->make_room(rules_, segment_ ? segment_->bytes() : 0);
      return true;
    }
    const std::optional<Packet> packet = packets_.pop();
    if (packet) admit(*packet);
    return packet.has_value();
  }

  void admit(const Packet& packet) {
    const Duration interval = packet.start - std::exchange(last_start_, packet.start);
    gap_at_ = Clock::now() + std::max<Duration>(kLeastGap, 2 * std::max(interval, packet.duration));
    if (!gate_) return write(packet);

    const bool had_overflowed = gate_->has_overflowed();
    const ClipGate::Verdict verdict = gate_->admit(packet);
    if (gate_->has_overflowed() && !had_overflowed) {
      log::warning(
          fmt::format("'{}': its 'pre_roll' does not fit in {}, so clips may start later; lower "
                      "it, or the 'bitrate'",
                      target_.label(), byte_size(ClipGate::kMostKeptBytes)));
    }
    if (verdict.ends_clip) finish_segment();
    for (const Packet& wanted : verdict.packets) write(wanted);
    if (!segment_) archive_->make_room(rules_, 0);
  }

  void write(const Packet& packet) {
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
    if (packet.start == segment_->start()) count_file();
    ++written_;
    if (was_small && segment_->bytes() >= largest_file_) next_keyframe_ = Duration::min();
  }

  void count_file() {
    const std::scoped_lock lock(files_mutex_);
    files_.last = segment_->path();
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
    segment_ = std::make_unique<Segment>(name_for(keyframe), target_, keyframe,
                                         cuts_a_file() && overwrite_);
    if (!cuts_a_file()) next_keyframe_ = std::max(next_keyframe_.load(), keyframe.start + length_);
  }

  std::filesystem::path name_for(const Packet& keyframe) {
    if (cuts_a_file())
      return archive_->names().name_at(keyframe.start, ++clips_at_[keyframe.start]);
    return archive_->names().unused_name(date_of(zero_time_.load() + keyframe.start));
  }

  void finish_segment() {
    if (!segment_) return;
    segment_->finish();
    archive_->add(segment_->path());
    if (gate_) log::note(fmt::format("recorded '{}'", segment_->path().string()));
    segment_.reset();
  }

  /// The failure may be the archive's, and the file sound.
  void give_up() {
    packets_.close();
    try {
      finish_segment();
    } catch (const Error&) {
      archive_->add(segment_->path());  // If it has its name, it plays up to the failure.
      segment_.reset();
    }
    archive_->release_room();
  }

  OutputTarget target_;
  bool live_;
  bool overwrite_;
  std::unique_ptr<ClipGate> gate_;  ///< Null if all is recorded.
  Duration length_;
  Archive::Rules rules_;
  std::shared_ptr<Archive> archive_;
  std::shared_ptr<NameLock> lock_;
  Channel<Packet> packets_{kDiskBacklog};
  std::atomic<Clock::time_point> zero_time_{};
  std::atomic<Duration> next_keyframe_ = Duration::min();
  std::atomic<std::int64_t> dropped_ = 0;
  std::atomic<std::int64_t> written_ = 0;
  std::atomic<std::int64_t> latest_index_ = 0;
  Duration masked_since_{};
  bool starts_pre_roll_ = false;
  mutable std::mutex files_mutex_;
  RecordedFiles files_;
  std::atomic<bool> has_lost_packet_ = false;

  // The writer's.
  std::unique_ptr<Segment> segment_;
  std::uint64_t largest_file_ = 0;
  std::map<Duration, int> clips_at_;
  Duration last_start_{};
  Clock::time_point gap_at_;

  std::shared_future<void> writer_;  ///< Last, so that the thread ends first.
};

}  // namespace

std::unique_ptr<PacketSink> open_recorder(const OutputTarget& target,
                                          const OutputSetting& setting) {
  return std::make_unique<Recorder>(target, setting);
}

}  // namespace edgepipe
