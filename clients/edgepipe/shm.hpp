// Reads the frames of edgepipe's shm:// output. It needs Linux and C++17, and no library.
//
//   edgepipe::shm::Reader reader("frames");
//   edgepipe::shm::Frame frame;
//   while (reader.read(frame)) use(frame.plane(0), frame.format.width, frame.format.height);
#pragma once

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace edgepipe::shm {

inline constexpr std::uint64_t kMagic = 0x45'50'49'50'45'47'44'45;  // "EDGEPIPE"
inline constexpr std::uint32_t kVersion = 1;

struct Format {
  char name[8];  ///< "rgb", "bgr", "gray", "gray16" or "nv12", padded with zeros.
  std::uint32_t width;
  std::uint32_t height;
  std::uint32_t matrix;  ///< By ITU-T H.273: 1 is BT.709, 6 BT.601, 9 BT.2020; 0 unless nv12.
  std::uint32_t full_range;
  std::uint32_t strides[2];  ///< In bytes; 0 for a plane that it does not have.
  std::uint32_t offsets[2];  ///< Of the planes, within a frame.
  std::uint64_t frame_bytes;
};

/// Where the source's picture lies in a frame that was letterboxed or cropped, in its pixels.
struct Placement {
  double x;
  double y;
  double width;
  double height;
};

/// The file starts with this, and its slots follow.
struct Header {
  std::atomic<std::uint64_t> magic;  ///< Written last.
  std::uint32_t version;
  std::uint32_t slots;
  std::atomic<std::uint32_t> changes;  ///< A futex, woken for each frame and on closing.
  std::atomic<std::uint32_t> closed;
  std::uint32_t clock;  ///< CLOCK_MONOTONIC
  std::uint32_t unused;
  Format format;
  Placement source;  ///< Zeros from the first release.
  std::uint8_t reserved[16];
};

struct Times {
  std::int64_t index;        ///< The source's count of frames, which events give as `frame`.
  std::int64_t time_ns;      ///< From the source's first frame.
  std::int64_t captured_ns;  ///< When edgepipe got it, on std::chrono::steady_clock.
  std::int64_t finished_ns;  ///< When it could be read, likewise.
};

struct Slot {
  std::atomic<std::uint64_t> sequence;  ///< 0 while it is being written.
  std::uint64_t offset;                 ///< Of its pixels, in the file.
  Times times;
  std::uint8_t reserved[16];
};

static_assert(sizeof(Header) == 128 && sizeof(Slot) == 64);

inline std::string path_of(const std::string& name) { return "/dev/shm/edgepipe-" + name; }

struct Frame {
  std::uint64_t sequence = 0;  ///< Counts from 1, anew when edgepipe restarts.
  Times times{};
  Format format{};
  Placement source{};
  std::vector<std::uint8_t> bytes;  ///< The reader's own copy.

  const std::uint8_t* plane(int index) const { return bytes.data() + format.offsets[index]; }
};

/// For one thread. It waits for the ring to appear, and carries on when that is replaced.
class Reader {
 public:
  enum class Take {
    newest,  ///< Skips what came while the caller was busy.
    next,    ///< Skips only what has been overwritten.
  };

  /// Like `read`, throws if the ring may not be opened, or is of another version.
  explicit Reader(const std::string& name, Take take = Take::newest)
      : path_(path_of(name)), take_(take) {
    attach();
    last_ = find(Take::newest).sequence;
  }

  /// Waits for a frame that is later than the last one. Returns false if the time runs out.
  bool read(Frame& frame, std::optional<std::chrono::nanoseconds> timeout = std::nullopt) {
    const auto began = std::chrono::steady_clock::now();
    while (true) {
      const std::uint32_t changes = ring_ ? ring_->changes.load() : 0;
      if (const Found found = find(take_); found.slot != nullptr) {
        if (copy(found, frame)) return true;
      } else if (!attach()) {
        const auto left =
            timeout ? *timeout - (std::chrono::steady_clock::now() - began) : kLookAgain;
        if (left.count() <= 0) return false;
        wait(changes, std::min<std::chrono::nanoseconds>(left, kLookAgain));
      }
    }
  }

 private:
  /// A writer that is killed wakes nobody.
  static constexpr std::chrono::milliseconds kLookAgain{50};

  struct Found {
    const Slot* slot = nullptr;
    std::uint64_t sequence = 0;
  };

  static const Slot* slots_of(const Header& ring) {
    return reinterpret_cast<const Slot*>(&ring + 1);
  }

  Found find(Take take) const {
    Found best;
    // Twice, since a frame may be finished in a slot just passed, and its successor in one ahead.
    for (std::uint32_t i = 0; ring_ && i < 2 * ring_->slots; ++i) {
      const Slot& slot = slots_of(*ring_)[i % ring_->slots];
      const std::uint64_t sequence = slot.sequence;
      if (sequence > last_ &&
          (best.slot == nullptr || (sequence > best.sequence) == (take == Take::newest)))
        best = {&slot, sequence};
    }
    return best;
  }

  bool copy(const Found& found, Frame& frame) {
    const auto* pixels = reinterpret_cast<const std::uint8_t*>(ring_.get()) + found.slot->offset;
    spare_.assign(pixels, pixels + ring_->format.frame_bytes);
    const Times times = found.slot->times;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (found.slot->sequence != found.sequence) return false;
    frame.sequence = last_ = found.sequence;
    frame.times = times;
    frame.format = ring_->format;
    frame.source = ring_->source;
    frame.bytes.swap(spare_);
    return true;
  }

  void wait(std::uint32_t changes, std::chrono::nanoseconds time) const {
    if (!ring_) return std::this_thread::sleep_for(time);
    const timespec limit{0, time.count()};
    syscall(SYS_futex, &ring_->changes, FUTEX_WAIT, changes, &limit, nullptr, 0);
  }

  /// Returns whether there is a ring that is new to it.
  bool attach() {
    const int file = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0 && errno == ENOENT) return false;
    if (file < 0) throw std::system_error(errno, std::generic_category(), path_);
    struct stat facts{};
    const bool is_new = fstat(file, &facts) == 0 && (!ring_ || facts.st_ino != inode_);
    const auto size = static_cast<std::size_t>(facts.st_size);
    void* data = is_new && size >= sizeof(Header)
                     ? mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0)
                     : MAP_FAILED;
    close(file);
    if (data == MAP_FAILED) return false;
    const std::shared_ptr<Header> ring(static_cast<Header*>(data),
                                       [size](Header* header) { munmap(header, size); });
    if (ring->magic == 0) return false;
    check(*ring, size);
    ring_ = ring;
    inode_ = facts.st_ino;
    last_ = 0;
    return true;
  }

  void check(const Header& ring, std::size_t size) const {
    bool is_sound = ring.magic == kMagic && ring.version == kVersion &&
                    ring.format.frame_bytes <= size &&
                    sizeof(Header) + ring.slots * sizeof(Slot) <= size;
    for (std::uint32_t i = 0; is_sound && i < ring.slots; ++i)
      is_sound = slots_of(ring)[i].offset <= size - ring.format.frame_bytes;
    if (!is_sound)
      throw std::runtime_error(path_ + " is no ring of version " + std::to_string(kVersion));
  }

  std::string path_;
  Take take_;
  std::shared_ptr<const Header> ring_;
  ino_t inode_ = 0;
  std::uint64_t last_ = 0;
  std::vector<std::uint8_t> spare_;
};

}  // namespace edgepipe::shm
