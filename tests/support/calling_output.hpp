#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "graph/output_spec.hpp"

namespace edgepipe::test {

template <typename Sink>
class CallingOutput final : public Sink {
 public:
  using Call = std::function<void(const typename Sink::Item&)>;

  explicit CallingOutput(Call call) : call_(std::move(call)) {}

  void write(const Sink::Item& item) override {
    call_(item);
    ++frames_;
  }
  OutputStatus status() const override { return {"", frames_}; }

 private:
  Call call_;
  std::atomic<std::int64_t> frames_ = 0;
};

template <typename Sink>
Opener<Sink> calling(const typename CallingOutput<Sink>::Call& call) {
  return [call](const OutputContext& /*context*/) {
    return std::make_unique<CallingOutput<Sink>>(call);
  };
}

template <typename Condition>
void await(const Condition& condition) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (Clock::now() > deadline) throw Error("waited in vain");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace edgepipe::test
