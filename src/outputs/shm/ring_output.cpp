#include <atomic>
#include <deque>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kernels/composition/copy.hpp"
#include "outputs/output_type.hpp"
#include "outputs/shm/ring.hpp"
#include "stages/support/conversion.hpp"

namespace edgepipe {
namespace {

/// Lends a ring's slots to the plan, and publishes them once they are drawn. A frame that had to be
/// drawn elsewhere is copied in.
class RingOutput final : public FrameSink {
 public:
  RingOutput(std::string name, int frames, const OutputContext& context)
      : name_(std::move(name)), frames_(frames), label_(context.label), retries_(context.retries) {}

  Canvas lend(const VideoFormat& format, const MediaContext& context) override {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) return {};
    // logind deletes a user's shared memory when they log out.
    const bool suits = ring_ && ring_->format() == format &&
                       !(is_due(next_check_, kCheckInterval) && ring_->has_lost_name());
    if (!suits) replace_ring(format, context);
    const std::optional slot = registered_ ? ring_->claim() : std::nullopt;
    if (!slot) return {};
    Canvas canvas{ring_->planes_of(*slot, registered_.get()), registered_};
    loans_.push_back({ring_, *slot, canvas.planes.front().data});
    return canvas;
  }

  void write(const Frame& frame) override {
    const std::scoped_lock lock(mutex_);
    if (!loans_.empty() && loans_.front().pixels == frame.planes.front().view.data) {
      loans_.front().ring->publish(loans_.front().slot, ++status_.frames, frame.time);
      loans_.pop_front();
      return;
    }
    const std::optional slot =
        ring_ && ring_->format() == frame.format ? ring_->claim() : std::nullopt;
    if (!slot) {
      ++status_.dropped;
      return;
    }
    const std::vector<Plane> planes = ring_->planes_of(*slot, ring_->memory().get());
    for (std::size_t i = 0; i < planes.size(); ++i)
      kernels::copy({}, frame.planes[i].view, planes[i]);
    status_.cpu_copied_bytes += picture_bytes(frame.format);
    ring_->publish(*slot, ++status_.frames, frame.time);
  }

  /// From now on it leaves the name to any output that has taken it over.
  bool close() override {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    return true;
  }

  void finish() override {
    std::this_thread::sleep_until(made_at_.load() + kTimeToBeFound);
    const std::scoped_lock lock(mutex_);
    registered_.reset();
    ring_.reset();
  }

  OutputStatus status() const override {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  static constexpr std::chrono::seconds kCheckInterval{1};

  /// By readers that are waiting, although the source is one picture.
  static constexpr std::chrono::milliseconds kTimeToBeFound{300};

  struct Loan {
    std::shared_ptr<shm::Ring> ring;
    int slot;
    const std::uint8_t* pixels;
  };

  void replace_ring(const VideoFormat& format, const MediaContext& context) {
    if (Clock::now() < next_attempt_) return;
    registered_.reset();
    ring_.reset();
    try {
      // Those that are being drawn, and one that is being handed over, cannot be read.
      const int slots = frames_ + context.frames_in_flight + 1;
      ring_ = std::make_shared<shm::Ring>(name_, format, slots);
      made_at_ = Clock::now();
    } catch (const Error& error) {
      return note_failure(cannot_write(label_, error.what()));
    }
    if (!std::exchange(status_.error, {}).empty()) log::note("'" + label_ + "' works again");
    try {
      registered_ = context.device.register_memory(ring_->memory(), ring_->bytes());
    } catch (const Error& error) {
      context.on_fallback(fmt::format("'{}': the CPU copies each frame: {}", label_, error.what()));
    }
  }

  void note_failure(const std::string& cause) {
    if (!retries_) throw Error(cause);
    if (std::exchange(status_.error, cause) != cause) log::error(cause + "; retrying");
    ++status_.failures;
    next_attempt_ = Clock::now() + backoff_.after({});
  }

  std::string name_;
  int frames_;
  std::string label_;
  bool retries_;
  std::atomic<Clock::time_point> made_at_{};

  mutable std::mutex mutex_;
  std::shared_ptr<shm::Ring> ring_;
  Memory registered_;       ///< The ring, as kernels see it; null if they cannot.
  std::deque<Loan> loans_;  ///< In the order in which they come back.
  bool is_closed_ = false;
  Backoff backoff_;
  Clock::time_point next_attempt_;
  Clock::time_point next_check_;
  OutputStatus status_{"shared memory"};
};

OutputSetup configure_ring(const OutputRequest& request) {
  constexpr std::size_t kLongestName = 200;
  const std::string name = request.uri.rest();
  if (name.empty() || name.size() > kLongestName ||
      lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") !=
          std::string::npos) {
    request.uri.refuse(
        fmt::format("a name of up to {} letters, digits and - _ . must follow, as in shm://frames",
                    kLongestName));
  }
  const auto open = [name,
                     frames = request.arguments.get<int>("frames")](const OutputContext& context) {
    return std::make_unique<RingOutput>(name, frames, context);
  };
  const auto convert = [pixels = request.arguments.get<PixelFormat>("format")](
                           Recipe& recipe, const Picture& picture) {
    return as_one_of(recipe, picture, {pixels});
  };
  return {.takes = TakesFrames{open, convert, /*lends_memory=*/true},
          .label = "shm://" + name,
          .never_waits = true,
          .needs_real_time = true,
          .claims = {{"shm://" + name}}};
}

const OutputRegistration kRingOutput({
    {"shm://"},
    {{"format", Choice{{"rgb", "bgr", "gray", "gray16", "nv12"}}, "rgb", "The pixel format."},
     {"frames", Integer{1, 64}, 4, "How many of the newest can be read at any time."}},
    configure_ring,
});

}  // namespace
}  // namespace edgepipe
