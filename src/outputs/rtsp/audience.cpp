#include "outputs/rtsp/audience.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <gst/app/gstappsrc.h>

#include "media/av/aac.hpp"
#include "outputs/rtsp/clients.hpp"

namespace edgepipe::rtsp {
namespace {

// The names of the appsrcs in each viewer's media.
constexpr const char* kEntry = "packets";
constexpr const char* kSoundEntry = "sound";

/// What may wait for one viewer, besides its socket's buffer.
constexpr guint64 kQueuedPackets = 64;
constexpr guint64 kQueuedBytes = 8'000'000;

/// So that viewers who come and go cannot fill the stream with keyframes.
constexpr std::chrono::milliseconds kBetweenKeyframes{250};

constexpr std::chrono::seconds kFramePatience{3};
constexpr std::chrono::seconds kLongestInterval{10};

}  // namespace

class Audience::Viewer {
 public:
  Viewer(GstRTSPMedia* media, GstRTSPClient* client) {
    const gst::Ptr<GstElement> bin(gst_rtsp_media_get_element(media));
    entry_.reset(gst_bin_get_by_name(GST_BIN(bin.get()), kEntry));
    sound_entry_.reset(gst_bin_get_by_name(GST_BIN(bin.get()), kSoundEntry));
    if (sound_entry_) gst_app_src_set_caps(GST_APP_SRC(sound_entry_.get()), av::aac_caps().get());
    g_weak_ref_init(&client_, client);
  }
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer() { g_weak_ref_clear(&client_); }

  bool is_joining() const { return state_ == State::joining && running_time(); }
  void rejoin() { state_ = State::joining; }

  void send(const Packet& packet) {
    GstAppSrc* entry = GST_APP_SRC(entry_.get());
    const guint64 queued = gst_app_src_get_current_level_buffers(entry);
    if (queued >= kQueuedPackets || gst_app_src_get_current_level_bytes(entry) >= kQueuedBytes) {
      state_ = State::behind;
    }
    const std::optional now = running_time();
    if (!now) return;
    if (packet.is_keyframe && (state_ == State::joining || queued == 0)) state_ = State::watching;
    if (state_ != State::watching) return;
    // No packet may be early by the viewer's own clock, or its socket would hold that back.
    shift_ = std::min(shift_, *now - packet.start);
    gst_app_src_set_caps(entry, packet.caps.get());
    gst_app_src_push_buffer(entry, packet.shifted(shift_).release());
    for (const SoundPacket& sound : packet.sound) send(sound);
  }

  void hang_up() {
    gst_app_src_end_of_stream(GST_APP_SRC(entry_.get()));
    auto* client = static_cast<GstRTSPClient*>(g_weak_ref_get(&client_));
    if (client == nullptr) return;
    rtsp::hang_up(client);
    g_object_unref(client);
  }

 private:
  enum class State { joining, watching, behind };

  /// A viewer that has asked for the video alone takes none.
  void send(const SoundPacket& sound) {
    GstAppSrc* entry = GST_APP_SRC(sound_entry_.get());
    if (entry == nullptr || sound.start + shift_ < Duration{} ||
        gst_app_src_get_current_level_buffers(entry) >= 4 * kQueuedPackets)
      return;
    GstBuffer* buffer = gst_buffer_copy(sound.bytes.get());
    buffer->pts = (sound.start + shift_).count();
    buffer->duration = av::kAacFrameTime.count();
    gst_app_src_push_buffer(entry, buffer);
  }

  /// Nothing unless its media plays.
  std::optional<Duration> running_time() const {
    GstState state = GST_STATE_NULL;
    gst_element_get_state(entry_.get(), &state, nullptr, 0);
    const GstClockTime time = gst_element_get_current_running_time(entry_.get());
    if (state != GST_STATE_PLAYING || time == GST_CLOCK_TIME_NONE) return std::nullopt;
    return Duration(time);
  }

  gst::Ptr<GstElement> entry_;
  gst::Ptr<GstElement> sound_entry_;
  GWeakRef client_{};
  State state_ = State::joining;
  Duration shift_ = Duration::max();
};

std::string Audience::elements() const {
  const auto track = [](const char* entry, const char* payloader, int number) {
    return fmt::format("appsrc name={} is-live=true format=time max-bytes=0 ! {} name=pay{} pt={} ",
                       entry, payloader, number, 96 + number);
  };
  const std::scoped_lock lock(mutex_);
  return "( " + track(kEntry, payloader_of(tracks_.codec.value_or(VideoCodec::h264)).name, 0) +
         (tracks_.has_sound ? track(kSoundEntry, "rtpmp4gpay", 1) : "") + ")";
}

void Audience::admit(GstRTSPMedia* media, GstRTSPClient* client) {
  struct Seat {
    std::shared_ptr<Audience> audience;
    std::shared_ptr<Viewer> viewer;
  };
  auto* seat = new Seat{shared_from_this(), std::make_shared<Viewer>(media, client)};
  g_object_set_data_full(G_OBJECT(media), "edgepipe-seat", seat, [](gpointer held) {
    const std::unique_ptr<Seat> left(static_cast<Seat*>(held));
    const std::scoped_lock lock(left->audience->mutex_);
    left->audience->viewers_.remove(left->viewer);
  });
  const std::scoped_lock lock(mutex_);
  viewers_.push_back(seat->viewer);
}

void Audience::dismiss() {
  std::unique_lock lock(mutex_);
  const std::list<std::shared_ptr<Viewer>> viewers = viewers_;
  ++ticket_;
  lock.unlock();
  for (const std::shared_ptr<Viewer>& viewer : viewers) viewer->hang_up();
}

int Audience::size() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(viewers_.size());
}

bool Audience::wait_for_frames() {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, kFramePatience,
                           [this] { return tracks_.codec && Clock::now() < has_frames_until_; });
}

int Audience::take_over() {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Viewer>& viewer : viewers_) viewer->rejoin();
  return ++ticket_;
}

Demand Audience::demand(int ticket, const FrameTime& time) {
  const std::scoped_lock lock(mutex_);
  if (ticket != ticket_) return Demand::nothing;
  const Clock::time_point now = Clock::now();
  const Duration interval = time.start - std::exchange(last_start_, time.start);
  has_frames_until_ = now + kFramePatience + std::min<Duration>(interval, kLongestInterval);
  changed_.notify_all();
  if (viewers_.empty()) return Demand::nothing;
  const bool is_awaited = std::ranges::any_of(viewers_, &Viewer::is_joining);
  return is_awaited && is_due(next_keyframe_allowed_, kBetweenKeyframes) ? Demand::keyframe
                                                                         : Demand::frame;
}

void Audience::send(int ticket, const Packet& packet) {
  std::unique_lock lock(mutex_);
  if (ticket != ticket_) return;
  if (std::exchange(tracks_.codec, packet.codec()) == packet.codec()) {
    for (const std::shared_ptr<Viewer>& viewer : viewers_) viewer->send(packet);
    return;
  }
  const std::list<std::shared_ptr<Viewer>> viewers = viewers_;
  changed_.notify_all();
  lock.unlock();
  for (const std::shared_ptr<Viewer>& viewer : viewers) viewer->hang_up();
}

}  // namespace edgepipe::rtsp
