#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include <gst/rtsp-server/rtsp-server.h>

#include "media/packet.hpp"
#include "outputs/output.hpp"

namespace edgepipe::rtsp {

struct Tracks {
  std::optional<VideoCodec> codec;  ///< Nothing if that is whichever a camera sends.
  bool has_sound;

  bool operator==(const Tracks&) const = default;
};

/// The viewers of one stream. Each has a payloader and a queue of its own behind the one encoder,
/// so that one which falls behind can skip to a keyframe alone. Safe to use from several threads.
class Audience : public std::enable_shared_from_this<Audience> {
 public:
  static constexpr int kMaxViewers = 64;

  explicit Audience(const Tracks& tracks) : tracks_(tracks) {}

  /// The description of a new viewer's media, once frames are coming.
  std::string elements() const;

  /// It is a viewer until the media is freed.
  void admit(GstRTSPMedia* media, GstRTSPClient* client);

  /// Hangs up on all.
  void dismiss();

  int size() const;

  /// Waits a while for frames to be coming. Returns whether they are.
  bool wait_for_frames();

  /// Returns a ticket for the next two calls, which ignore all earlier ones: on a reload, one
  /// encoder starts while another is still finishing.
  int take_over();

  Demand demand(int ticket, const FrameTime& time);
  void send(int ticket, const Packet& packet);

 private:
  class Viewer;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Tracks tracks_;
  std::list<std::shared_ptr<Viewer>> viewers_;
  int ticket_ = 0;
  Duration last_start_{};
  Clock::time_point has_frames_until_;
  Clock::time_point next_keyframe_allowed_;
};

}  // namespace edgepipe::rtsp
