#include "runtime/source_packets.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "media/containers/slice_type.hpp"
#include "outputs/encoding/broadcast.hpp"
#include "outputs/sound/camera_sound.hpp"
#include "sources/files/file_packets.hpp"
#include "sources/packet_clock.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kFirstKeyframePatience{10};
constexpr std::chrono::seconds kKeyframePatience{90};
constexpr std::chrono::seconds kSoundPatience{10};
constexpr const char* kNoKeyframes =
    "the camera sends no keyframes, at which a copy could begin; set a keyframe interval in its "
    "settings, or remove 'codec: copy'";

}  // namespace

struct SourcePackets::Connection {
  PacketClock clock;  ///< The only part that goes on to the next.
  std::optional<FilePackets> file = {};
  std::optional<Duration> length = {};
  av::HeaderRepeater headers = {};
  std::optional<Packet> keyframe = {};
  Clock::time_point keyframe_due = Clock::now() + kFirstKeyframePatience;
};

SourcePackets::SourcePackets(MediaContext context)
    : context_(std::move(context)),
      broadcast_(std::make_shared<Broadcast>(/*keeps_group=*/true)),
      connection_(std::make_unique<Connection>()) {}

SourcePackets::~SourcePackets() = default;

void SourcePackets::begin_connection(const SourceSpec& spec) {
  for (const std::shared_ptr<CameraSound>& track : sound_->held()) track->restart();
  const std::scoped_lock lock(sending_, mutex_);
  connection_ = std::make_unique<Connection>(Connection{connection_->clock});
  connection_->clock.restart();
  broadcast_->forget();
  label_ = spec.label();
  sound_due_.reset();
  snapshot_ = {};
  if (spec.is_copied && spec.is_file()) connection_->file.emplace(spec);
  if (!spec.is_file() || spec.loops()) connection_->length = spec.duration();
}

void SourcePackets::set_outputs(std::vector<std::shared_ptr<PacketLink>> links) {
  const std::scoped_lock lock(sending_);
  for (const std::shared_ptr<PacketLink>& link : links) {
    if (std::ranges::count(links_, link) > 0) continue;
    for (const Packet& packet : broadcast_->group()) {
      FrameTime time = latest_;
      time.received += packet.decoded - std::exchange(time.start, packet.decoded);
      guarded([&] { link->copy(packet, time); });
    }
  }
  links_ = std::move(links);
}

void SourcePackets::warn_of_silence(Clock::time_point now) {
  const bool is_wanted = !sound_->held().empty();
  const std::scoped_lock lock(mutex_);
  if (!is_wanted) return sound_due_.reset();
  if (!sound_due_) sound_due_ = now + kSoundPatience;
  if (now < *sound_due_) return;
  sound_due_ = Clock::time_point::max();
  context_.warn(label_, "no sound comes, so its outputs are silent; turn that on in its settings");
}

void SourcePackets::take_sound(const SoundSamples& sound) {
  try {
    for (const std::shared_ptr<CameraSound>& track : sound_->held()) track->write(sound);
    const std::scoped_lock lock(mutex_);
    sound_due_ = sound.received + kSoundPatience;
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    context_.warn(label_, std::string("its sound cannot be converted: ") + error.what());
  }
}

/// The lane fails with what an output throws on another thread.
void SourcePackets::guarded(const std::function<void()>& work) {
  try {
    if (!failure_) work();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void SourcePackets::take_packet(Packet packet) {
  const Clock::time_point received = Clock::now();
  const std::scoped_lock lock(sending_);
  guarded([&] {
    Connection& connection = *connection_;
    connection.headers.complete(packet);
    if (packet.is_keyframe && !(connection.keyframe && packet.has_format_of(*connection.keyframe)))
      connection.clock.expect_reordering(av::reordering_of(packet));
    // H.264 need not say that it reorders.
    if (connection.clock.is_early(packet.start) &&
        slice_type_of(packet.bytes.get(), packet.codec()) == SliceType::bidirectional)
      connection.clock.expect_reordering(2);
    const FrameTime time = connection.clock.place(packet, received);
    sound_->follow(SoundTracks::Beside::packets, time);
    send(std::move(packet), time);
  });
}

void SourcePackets::follow(const FrameTime& frame) {
  warn_of_silence(frame.received);
  const std::scoped_lock lock(sending_);
  if (failure_) std::rethrow_exception(failure_);
  std::optional<FilePackets>& file = connection_->file;
  while (std::optional packet = file ? file->next_for(frame) : std::nullopt) {
    FrameTime time = frame;
    time.received += packet->decoded - std::exchange(time.start, packet->decoded);
    send(std::move(*packet), time);
  }
}

void SourcePackets::finish(bool is_whole) {
  const std::scoped_lock lock(sending_);
  std::optional<FilePackets>& file = connection_->file;
  while (std::optional packet = file && is_whole ? file->next() : std::nullopt)
    send(std::move(*packet), latest_);
  links_.clear();
}

void SourcePackets::send(Packet packet, FrameTime time) {
  Connection& connection = *connection_;
  packet.keyframe_leeway = packet.duration / 2;
  if (packet.is_keyframe) {
    connection.keyframe = packet;
    connection.keyframe_due = time.received + kKeyframePatience;
  }
  {
    const std::scoped_lock lock(mutex_);
    codec_ = packet.codec();
    if (packet.is_keyframe)
      snapshot_ = std::async(std::launch::deferred, av::decode_keyframe, packet);
    const bool lacks = !connection.file && time.received > connection.keyframe_due;
    if (!std::exchange(lacks_keyframes_, lacks) && lacks) context_.warn(label_, kNoKeyframes);
  }
  // Those that are shown earlier may follow a frame, so the cut is by the times of decoding.
  const Duration end = connection.length.value_or(Duration::max());
  if (!connection.keyframe || packet.decoded + std::chrono::milliseconds(1) >= end) return;
  latest_ = time;
  broadcast_->write(packet, {});
  for (const std::shared_ptr<PacketLink>& link : links_) link->copy(packet, time);
}

std::shared_future<Frame> SourcePackets::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return snapshot_;
}

void SourcePackets::describe_copy(OutputStatus& status) const {
  const std::scoped_lock lock(mutex_);
  if (codec_) status.codec = describe(*codec_) + ", copied";
  if (lacks_keyframes_) status.alarm = kNoKeyframes;
}

}  // namespace edgepipe
