#pragma once

#include <memory>
#include <string>
#include <vector>

#include <opencv2/core.hpp>

#include "device/device.hpp"
#include "graph/plan.hpp"

namespace edgepipe::bench {

/// The GPU, or a part of it, with a stream to measure on.
class Rig {
 public:
  /// With `multiprocessors` above 0, this thread's work gets only that many, through a green
  /// context.
  explicit Rig(int multiprocessors);

  Device& device() const { return *device_; }
  const Stream& stream() const { return *stream_; }
  kernels::Stream handle() const { return {stream_->handle().cuda, multiprocessors_}; }
  std::size_t l2_bytes() const { return l2_bytes_; }

  /// Device memory with the matrix's bytes.
  Memory upload(const cv::Mat& contents) const;

  /// Has its kernels shape their grids for these SMs, and not for the whole GPU.
  Plan confined(Plan plan) const;

  void wait() const;

 private:
  std::unique_ptr<Device> device_;
  std::unique_ptr<Stream> stream_;
  int multiprocessors_ = 0;
  std::size_t l2_bytes_ = 0;
};

struct TestPicture {
  std::string name;
  cv::Mat gray;
};

/// Real (if there is a file; mirrored to fill the size), flat, two-level and random.
std::vector<TestPicture> make_pictures(const std::string& file, cv::Size size);

}  // namespace edgepipe::bench
