#pragma once

#include <cerrno>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "media/cameras/cameras.hpp"

namespace edgepipe {

/// An open V4L2 device node. Closing it stops any capture that was started through it.
class CameraNode {
 public:
  CameraNode(const std::filesystem::path& path, DeviceControl control)
      : control_(std::move(control)),
        descriptor_(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)),
        error_number_(descriptor_ < 0 ? errno : 0) {}
  CameraNode(const CameraNode&) = delete;
  CameraNode& operator=(const CameraNode&) = delete;

  ~CameraNode() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  /// Why it did not open; 0 if it did.
  int error_number() const { return error_number_; }

  /// If it returns false, `errno` says why.
  bool ask(unsigned long request, void* argument) const {
    return control_(descriptor_, request, argument) == 0;
  }

 private:
  DeviceControl control_;
  int descriptor_;
  int error_number_;
};

}  // namespace edgepipe
