#include "media/av/file_writer.hpp"

#include <cerrno>
#include <climits>

#include <poll.h>
#include <unistd.h>

namespace edgepipe::av {

FileWriter::FileWriter(int descriptor, std::stop_token stop)
    : descriptor_(descriptor),
      can_seek_(lseek(descriptor, 0, SEEK_CUR) >= 0),
      stop_(std::move(stop)) {
  constexpr int kBufferBytes = 64 * 1024;
  // The bytes are const only from FFmpeg 7 on.
  const auto write = [](void* self, auto* data, int size) {
    return static_cast<FileWriter*>(self)->write(bytes_at(data, size));
  };
  const auto seek = [](void* self, std::int64_t offset, int whence) -> std::int64_t {
    const off_t reached = lseek(static_cast<FileWriter*>(self)->descriptor_, offset, whence);
    return reached < 0 ? AVERROR(errno) : reached;
  };
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(kBufferBytes)));
  io_.reset(allocated(avio_alloc_context(buffer, kBufferBytes, /*write_flag=*/1, this, nullptr,
                                         write, can_seek_ ? +seek : nullptr)));
}

void FileWriter::flush() {
  avio_flush(io());
  check(io_->error);
}

int FileWriter::write(std::string_view bytes) {
  if (string_ != nullptr) string_->append(bytes);
  for (std::string_view rest = bytes; string_ == nullptr && !rest.empty();) {
    if (!can_seek_ && !wait_for_reader()) return AVERROR_EXIT;
    // A pipe with any room takes this much without blocking.
    const std::string_view part = can_seek_ ? rest : rest.substr(0, PIPE_BUF);
    const ssize_t taken = ::write(descriptor_, part.data(), part.size());
    if (taken < 0 && errno != EINTR) return AVERROR(errno);
    if (taken > 0) rest.remove_prefix(taken);
  }
  written_ += bytes.size();
  return static_cast<int>(bytes.size());
}

bool FileWriter::wait_for_reader() const {
  constexpr int kGlanceMilliseconds = 100;
  pollfd pipe{descriptor_, POLLOUT, 0};
  while (poll(&pipe, 1, kGlanceMilliseconds) <= 0) {
    if (stop_.stop_requested()) return false;
  }
  return true;
}

}  // namespace edgepipe::av
