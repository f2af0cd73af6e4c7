#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <mutex>

#include "base/channel.hpp"
#include "base/time.hpp"
#include "outputs/output.hpp"

namespace edgepipe {

/// Runs an output on a thread of its own. `write` never waits: it drops the oldest frame instead.
class DecoupledOutput final : public Output {
 public:
  using Opener = std::function<std::unique_ptr<Output>()>;
  enum class OnFailure { end, reopen };

  /// Waits a moment for the first attempt to open it, so that on a reload it can take a stream
  /// over from the output that it replaces.
  DecoupledOutput(std::string label, Opener open, OnFailure on_failure);
  DecoupledOutput(const DecoupledOutput&) = delete;
  DecoupledOutput& operator=(const DecoupledOutput&) = delete;
  ~DecoupledOutput() override;

  void write(const Product& product, const std::shared_ptr<Encoder>& encoder) override;
  bool close() override;
  void finish() override;
  void abort() override;
  OutputStatus status() const override;

 private:
  struct Item {
    Product product;
    std::shared_ptr<Encoder> encoder;
  };

  void work();
  void serve();

  /// Returns false if the queue has been closed.
  bool discard_for(Duration time);

  void replace(std::unique_ptr<Output> output);
  void note_failure(const std::string& cause);
  void note_stall();
  void note_recovery();

  std::string label_;
  Opener open_;
  OnFailure on_failure_;
  Channel<Item> queue_;
  std::atomic<Clock::time_point> last_sign_of_life_ = Clock::now();
  Channel<bool> opening_{1};  ///< Closed by the first attempt's end.

  mutable std::mutex mutex_;
  std::unique_ptr<Output> output_;  ///< Replaced only by the worker.
  OutputStatus past_;               ///< Without what `output_` has counted.
  bool aborted_ = false;

  std::shared_future<void> worker_;  ///< Last, so that the thread ends first.
};

}  // namespace edgepipe
