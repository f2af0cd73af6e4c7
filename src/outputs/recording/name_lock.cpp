#include "outputs/recording/name_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.hpp"

namespace edgepipe {

NameLock::NameLock(const FileNames& names)
    : folder_(open(names.folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  // A folder takes only shared locks, so each takes its own and then looks for another's.
  struct flock range{};
  range.l_type = F_RDLCK;
  range.l_start = static_cast<off_t>(Digest().add(names.path().filename().string()).value() >> 2);
  range.l_len = 1;
  fcntl(folder_, F_OFD_SETLK, &range);
  range.l_type = F_WRLCK;
  if (fcntl(folder_, F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK) return;
  close(folder_);
  throw RecordingInUse(
      fmt::format("cannot record to '{}': another edgepipe records there; choose another name",
                  names.path().string()));
}

NameLock::~NameLock() { close(folder_); }

bool NameLock::is_on(const std::filesystem::path& folder) const {
  struct stat locked{};
  struct stat named{};
  return fstat(folder_, &locked) == 0 && stat(folder.c_str(), &named) == 0 &&
         locked.st_dev == named.st_dev && locked.st_ino == named.st_ino;
}

}  // namespace edgepipe
