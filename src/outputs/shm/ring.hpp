#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/frame.hpp"
#include "device/device.hpp"

namespace edgepipe::shm {

struct Header;

/// The writing end of one file of frames, of one format. It never learns of its readers, which
/// check for themselves that a frame has stayed whole.
class Ring {
 public:
  /// Takes the name over from an earlier ring, unless another process is writing that.
  Ring(const std::string& name, const VideoFormat& format, int slots);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  /// Gives the name up. Readers keep what they have mapped.
  ~Ring();

  const VideoFormat& format() const { return format_; }
  const Memory& memory() const { return memory_; }
  std::size_t bytes() const { return bytes_; }

  /// Whether the file has been deleted, or replaced.
  bool has_lost_name() const;

  /// Withdraws the oldest frame from readers. Nothing if every slot but the newest is claimed.
  std::optional<int> claim();

  /// `base` is where the one who draws sees `memory`.
  std::vector<Plane> planes_of(int slot, std::uint8_t* base) const;

  void publish(int slot, std::uint64_t sequence, const FrameTime& time);

 private:
  void create();
  void remove();
  Header& header() const;
  void wake_readers();

  std::string path_;
  VideoFormat format_;
  std::vector<bool> claimed_;
  std::size_t bytes_;
  int descriptor_ = -1;
  Memory memory_;
};

}  // namespace edgepipe::shm
