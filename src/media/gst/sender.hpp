#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "media/gst/pipeline.hpp"

namespace edgepipe::gst {

/// The cause alone: it does not name the output.
class SendError : public Error {
 public:
  using Error::Error;
};

/// appsrc, a chain of elements and a sink, fed from one thread. Once an element has failed, `push`,
/// `check` and `finish` throw a `SendError`.
class Sender {
 public:
  static constexpr int kQueuedBuffers = 2;

  /// With `patience`, a wait that long is a failure.
  explicit Sender(std::optional<std::chrono::seconds> patience = std::nullopt);

  void set_caps(const GstCaps* caps);
  GstElement* append(const Factory& factory);

  /// Ends the chain in a file, or without one in a sink that discards.
  void start(std::optional<int> descriptor);

  /// Ends it in `collect`, which is called on a streaming thread and may throw. `caps` may be null.
  void start_collecting(const GstCaps* caps, std::function<void(GstSample*)> collect);

  /// Ends it in the user's description.
  void start_described(const std::string& description);

  /// For a chain that has its sink. No sink waits for the clock: sources set the pace.
  void start_ended_chain();

  /// Waits while the chain is behind.
  void push(Ptr<GstBufferList> buffers);

  /// Waits until everything has reached the sink.
  void finish();

  void check();

  /// Fails it, from any thread.
  void abort();

 private:
  void fail(const std::string& cause);
  void on_message(GstMessage* message);

  template <typename Change>
  void update(const Change& change);

  template <typename Condition>
  void wait_until(const Condition& condition);

  std::optional<std::chrono::seconds> patience_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int queued_ = 0;
  bool ended_ = false;
  std::string failure_;

  std::function<void(GstSample*)> collect_;
  Pipeline pipeline_;  ///< After what its threads use, so that it stops first.
  GstElement* source_;
  std::vector<GstElement*> chain_;
};

}  // namespace edgepipe::gst
