#pragma once

#include "base/error.hpp"
#include "outputs/recording/file_names.hpp"

namespace edgepipe {

class RecordingInUse : public Error {
 public:
  using Error::Error;
};

/// Keeps other processes of this machine from recording under the same names. It is a lock on one
/// byte of the folder itself, so it needs no room and leaves no file behind.
class NameLock {
 public:
  /// Throws `RecordingInUse` if another has it.
  explicit NameLock(const FileNames& names);
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock();

  /// False once the folder has been replaced, or something has been mounted on it.
  bool is_on(const std::filesystem::path& folder) const;

 private:
  int folder_;
};

}  // namespace edgepipe
