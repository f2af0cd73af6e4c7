#include "service/http_connections.hpp"

#include <algorithm>
#include <utility>

#include <sys/socket.h>

#include "base/descriptors.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::seconds kTimeToAsk{10};
constexpr std::chrono::seconds kTimeToRead{60};
constexpr std::size_t kMostUnsentBytes = 24'000'000;

}  // namespace

void HttpConnections::Connection::hang_up() {
  shutdown(socket, SHUT_RDWR);
  *this = {socket, Clock::time_point::max(), State::ending};
}

void HttpConnections::add(int socket) {
  const std::scoped_lock lock(mutex_);
  all_.push_back({socket, Clock::now() + kTimeToAsk});
  const auto open = std::ssize(all_) - std::ranges::count(all_, State::ending, &Connection::state);
  if (std::cmp_less_equal(open, kMost) && !are_descriptors_scarce()) return;
  if (!hang_up_oldest(State::asking, socket)) hang_up_oldest(State::reading, socket);
}

void HttpConnections::remove(int socket) {
  const std::scoped_lock lock(mutex_);
  all_.remove_if([&](const Connection& each) { return each.socket == socket; });
}

void HttpConnections::begin_work(int socket) {
  const std::scoped_lock lock(mutex_);
  set_state(socket, State::served, Clock::time_point::max(), 0);
}

void HttpConnections::begin_sending(int socket, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  set_state(socket, State::reading, Clock::now() + kTimeToRead, bytes);
  const auto holds_too_much = [this] {
    std::size_t total = 0;
    for (const Connection& each : all_) total += each.unsent_bytes;
    return total > kMostUnsentBytes;
  };
  while (holds_too_much() && hang_up_oldest(State::reading, socket)) continue;
}

void HttpConnections::continue_stream(int socket) {
  const std::scoped_lock lock(mutex_);
  set_state(socket, State::streaming, Clock::now() + kTimeToRead, 0);
}

void HttpConnections::end_streams() {
  const std::scoped_lock lock(mutex_);
  for (Connection& each : all_) {
    if (each.state == State::streaming || each.state == State::served) each.hang_up();
  }
}

void HttpConnections::sweep() {
  const std::scoped_lock lock(mutex_);
  for (Connection& each : all_) {
    if (Clock::now() > each.deadline) each.hang_up();
  }
}

void HttpConnections::set_state(int socket, State state, Clock::time_point deadline,
                                std::size_t bytes) {
  const auto found = std::ranges::find(all_, socket, &Connection::socket);
  if (found != all_.end() && found->state != State::ending)
    *found = {socket, deadline, state, bytes};
}

bool HttpConnections::hang_up_oldest(State state, int spared) {
  const auto oldest = std::ranges::find_if(
      all_, [&](const Connection& each) { return each.state == state && each.socket != spared; });
  if (oldest != all_.end()) oldest->hang_up();
  return oldest != all_.end();
}

}  // namespace edgepipe
