#include "base/stream_reader.hpp"

#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

int open_stream(const std::filesystem::path& path) {
  std::error_code ignored;
  // It may be a socket, which cannot be opened again.
  if (path == "/dev/stdin" && std::filesystem::is_other(path, ignored))
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

}  // namespace

StreamReader::StreamReader(const std::filesystem::path& path, std::stop_token stop)
    : descriptor_(open_stream(path)), stop_(std::move(stop)) {
  if (descriptor_ < 0) throw Error(system_message(errno));
  fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);  // A frame then takes few turns.
}

StreamReader::~StreamReader() { close(descriptor_); }

std::optional<std::size_t> StreamReader::read_some(void* to, std::size_t bytes, bool waits) {
  constexpr int kPollMilliseconds = 100;
  pollfd readable{descriptor_, POLLIN, 0};
  if (poll(&readable, 1, waits ? kPollMilliseconds : 0) <= 0) return std::nullopt;
  const ssize_t count = ::read(descriptor_, to, bytes);
  if (count >= 0) return count;
  if (errno != EINTR && errno != EAGAIN) throw Error(system_message(errno));
  return std::nullopt;
}

std::size_t StreamReader::read(void* to, std::size_t bytes) {
  std::size_t done = 0;
  while (done < bytes) {
    if (stop_.stop_requested()) throw Error("it was stopped");
    const std::optional count = read_some(static_cast<char*>(to) + done, bytes - done, true);
    if (count == 0U) break;
    done += count.value_or(0);
  }
  return done;
}

std::string StreamReader::read_line() {
  constexpr std::size_t kLongest = 1024;
  std::string line;
  for (char next = 0; next != '\n' && line.size() < kLongest && read(&next, 1) == 1;) line += next;
  return line;
}

}  // namespace edgepipe
