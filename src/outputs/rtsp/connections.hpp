#pragma once

#include <list>
#include <mutex>

#include <gst/rtsp-server/rtsp-server.h>

#include "base/time.hpp"

namespace edgepipe::rtsp {

/// Bounds what a server's connections can cost. GStreamer takes any number of them, and reads
/// headers without end.
class Connections {
 public:
  static constexpr std::size_t kMost = 256;

  Connections() = default;
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() = default;

  /// Waits for its turn, and returns whether one more may come. Those that have waited longest for
  /// a session make way.
  bool make_room();

  /// The socket that the client now reads from: through an HTTP tunnel, that is a second one.
  void note(GstRTSPClient* client);

  /// Hangs up on those that have sent too much, or have been without a session for too long.
  void sweep();

 private:
  struct Connection {
    explicit Connection(GSocket* own);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    bool has_session();
    void hang_up();

    GWeakRef socket{};  ///< GStreamer closes it by letting go of it.
    GWeakRef client{};
    Clock::time_point waiting_since = Clock::now();
    std::uint64_t excused_bytes = 0;  ///< What it has rightly sent as a viewer.
    bool is_waiting = true;
    bool is_ending = false;
  };

  void forget_closed();

  Clock::time_point next_turn_;  ///< The accepting thread's.
  std::mutex mutex_;
  std::list<Connection> all_;  ///< The oldest first.
};

}  // namespace edgepipe::rtsp
