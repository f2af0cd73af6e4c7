#pragma once

#include <list>
#include <mutex>

#include "base/time.hpp"

namespace edgepipe {

/// Bounds what the HTTP server's connections can cost, in a way that lets no crowd of slow clients
/// keep a quick one out. Safe to use from several threads.
class HttpConnections {
 public:
  static constexpr std::size_t kMost = 256;

  /// Past the limit, the one that has been slow for longest makes way.
  void add(int socket);

  /// Before the socket is closed.
  void remove(int socket);

  /// Its request is whole, and it waits for us.
  void begin_work(int socket);

  /// Its answer, of this size, waits for it.
  void begin_sending(int socket, std::size_t bytes);

  /// It has room for more of an answer that goes on.
  void continue_stream(int socket);

  /// Hangs up on all such, and on those that may become one.
  void end_streams();

  /// Hangs up on those whose time is over.
  void sweep();

 private:
  enum class State { asking, served, reading, streaming, ending };

  struct Connection {
    int socket;
    Clock::time_point deadline;
    State state = State::asking;
    std::size_t unsent_bytes = 0;

    void hang_up();
  };

  void set_state(int socket, State state, Clock::time_point deadline, std::size_t bytes);

  /// Returns false if none but the spared one is in that state.
  bool hang_up_oldest(State state, int spared);

  std::mutex mutex_;
  std::list<Connection> all_;  ///< The oldest first.
};

}  // namespace edgepipe
