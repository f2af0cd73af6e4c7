#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "base/frame.hpp"

namespace edgepipe {

/// The frame, which is in host memory, as a .jpg output would write it, and shrunk if it is wider
/// than `most_width`. The CPU does the work, so that a request allocates nothing on the GPU.
std::string to_jpeg(const Frame& frame, int most_width);

/// Gives outputs their cameras' pictures, on their own threads, for as long as it lives.
class CameraPictures {
 public:
  using Request = std::function<std::shared_future<Frame>(const std::string&)>;

  explicit CameraPictures(Request request) { shared_->request = std::move(request); }
  CameraPictures(const CameraPictures&) = delete;
  CameraPictures& operator=(const CameraPictures&) = delete;
  ~CameraPictures();

  /// As `OutputContext::take_picture`.
  std::function<std::string(const std::string&)> taker() const;

 private:
  struct Shared {
    std::mutex mutex;
    Request request;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace edgepipe
