#include "outputs/shm/ring.hpp"

#include <climits>
#include <mutex>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "clients/edgepipe/shm.hpp"

namespace edgepipe::shm {
namespace {

/// Between this process's rings, which its file locks do not tell apart.
std::mutex& names_mutex() {
  static std::mutex mutex;
  return mutex;
}

std::size_t in_whole_pages(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

std::size_t offset_of_slot(int slot, int slots, const VideoFormat& format) {
  return in_whole_pages(sizeof(Header) + slots * sizeof(Slot)) +
         slot * in_whole_pages(picture_bytes(format));
}

/// Rows have no padding, so that a model can take a frame as it is.
Format ring_format_of(const VideoFormat& format) {
  constexpr std::array<std::uint32_t, 3> kMatrixCodes{6, 1, 9};
  Format layout{};
  name_of(format.pixels).copy(layout.name, sizeof layout.name);
  layout.width = format.width;
  layout.height = format.height;
  layout.matrix =
      is_yuv(format.pixels) ? kMatrixCodes.at(static_cast<std::size_t>(format.matrix)) : 0;
  layout.full_range = format.range == ColorRange::full ? 1 : 0;
  const std::vector<PlaneShape> shapes = plane_shapes(format);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    layout.strides[i] = shapes[i].row_samples();
    layout.offsets[i] = layout.frame_bytes;
    layout.frame_bytes += shapes[i].samples();
  }
  return layout;
}

Slot& slot_of(Header& header, int slot) { return reinterpret_cast<Slot*>(&header + 1)[slot]; }

struct flock whole_file_lock(short type) {
  struct flock lock{};
  lock.l_type = type;
  return lock;
}

/// Only a write lock counts, so that no reader can keep a writer out.
void refuse_other_writer(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return;
  struct flock lock = whole_file_lock(F_RDLCK);
  const bool is_locked = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(file);
  if (is_locked)
    throw Error(fmt::format("process {} is writing it; choose another name", lock.l_pid));
}

}  // namespace

Ring::Ring(const std::string& name, const VideoFormat& format, int slots)
    : path_(path_of(name)),
      format_(format),
      claimed_(slots),
      bytes_(offset_of_slot(slots, slots, format)) {
  try {
    create();
  } catch (const Error&) {
    remove();
    throw;
  }
  Header& head = header();
  head.version = kVersion;
  head.slots = slots;
  head.clock = CLOCK_MONOTONIC;
  head.format = ring_format_of(format);
  const auto& [x, y, width, height] = format.original;
  head.source = {x * format.width, y * format.height, width * format.width, height * format.height};
  for (int slot = 0; slot < slots; ++slot)
    slot_of(head, slot).offset = offset_of_slot(slot, slots, format);
  head.magic = kMagic;
}

Ring::~Ring() {
  remove();
  header().closed = 1;
  wake_readers();
}

void Ring::create() {
  const std::scoped_lock lock(names_mutex());
  refuse_other_writer(path_);
  if (unlink(path_.c_str()) != 0 && errno != ENOENT)
    throw Error(
        fmt::format("cannot replace '{}': {}; choose another name", path_, system_message(errno)));

  constexpr mode_t kOwnerAndGroup = 0640;
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, kOwnerAndGroup);
  struct flock writing = whole_file_lock(F_WRLCK);
  if (descriptor_ < 0 || fchmod(descriptor_, kOwnerAndGroup) != 0 ||
      fcntl(descriptor_, F_SETLK, &writing) != 0)
    throw Error(fmt::format("cannot make '{}': {}", path_, system_message(errno)));

  // All of it now: a page that could not be had later would be a SIGBUS.
  int failure = EINTR;
  while (failure == EINTR) failure = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes_));
  void* data = failure != 0 ? MAP_FAILED
                            : mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_POPULATE, descriptor_, 0);
  if (data == MAP_FAILED) {
    const std::string cause = system_message(failure != 0 ? failure : errno);
    throw Error(fmt::format(
        "cannot have {} of /dev/shm: {}; lower 'frames', or enlarge it (Docker's --shm-size)",
        byte_size(bytes_), cause));
  }
  memory_ = {static_cast<std::uint8_t*>(data),
             [bytes = bytes_](std::uint8_t* pages) { munmap(pages, bytes); }};
}

void Ring::remove() {
  if (descriptor_ < 0) return;
  const std::scoped_lock lock(names_mutex());
  if (!has_lost_name()) unlink(path_.c_str());
  close(descriptor_);
}

bool Ring::has_lost_name() const {
  struct stat own{};
  struct stat named{};
  return fstat(descriptor_, &own) != 0 || lstat(path_.c_str(), &named) != 0 ||
         own.st_ino != named.st_ino;
}

Header& Ring::header() const { return *reinterpret_cast<Header*>(memory_.get()); }

std::optional<int> Ring::claim() {
  if (std::ranges::count(claimed_, false) < 2) return std::nullopt;
  const auto age_of = [&](int slot) {
    return std::pair<bool, std::uint64_t>(claimed_[slot], slot_of(header(), slot).sequence);
  };
  int oldest = 0;
  for (int slot = 1; slot < std::ssize(claimed_); ++slot) {
    if (age_of(slot) < age_of(oldest)) oldest = slot;
  }
  claimed_[oldest] = true;
  slot_of(header(), oldest).sequence = 0;
  __sync_synchronize();  // Readers see that before any new pixel.
  return oldest;
}

std::vector<Plane> Ring::planes_of(int slot, std::uint8_t* base) const {
  std::uint8_t* next = base + offset_of_slot(slot, static_cast<int>(claimed_.size()), format_);
  std::vector<Plane> planes;
  for (const PlaneShape& shape : plane_shapes(format_)) {
    planes.push_back({shape, next, shape.row_samples()});
    next += shape.samples();
  }
  return planes;
}

void Ring::publish(int slot, std::uint64_t sequence, const FrameTime& time) {
  Slot& published = slot_of(header(), slot);
  published.times = {time.index, time.start.count(), time.received.time_since_epoch().count(),
                     Clock::now().time_since_epoch().count()};
  published.sequence = sequence;
  claimed_[slot] = false;
  wake_readers();
}

void Ring::wake_readers() {
  ++header().changes;
  syscall(SYS_futex, &header().changes, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace edgepipe::shm
