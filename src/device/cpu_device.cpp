#include <new>
#include <thread>

#include <fmt/core.h>

#include "base/error.hpp"
#include "device/device.hpp"

namespace edgepipe {
namespace {

/// Work is done as it is queued, so there is never any to wait for.
class CpuStream final : public Stream {
 public:
  kernels::Stream handle() const override { return {}; }
};

class CpuEvent final : public DeviceEvent {
 public:
  void record(const Stream& /*stream*/) override { time_ = std::chrono::steady_clock::now(); }
  void precede(const Stream& /*stream*/) const override {}
  void wait() const override {}

  std::chrono::nanoseconds since(const DeviceEvent& earlier) const override {
    return time_ - dynamic_cast<const CpuEvent&>(earlier).time_;
  }

 private:
  std::chrono::steady_clock::time_point time_;
};

class CpuDevice final : public Device {
 public:
  std::string name() const override {
    const unsigned cores = std::thread::hardware_concurrency();
    return fmt::format("{} {}", cores, cores == 1 ? "core" : "cores");
  }

  MemoryMode preferred_memory_mode() const override { return MemoryMode::host; }

  std::optional<GpuFacts> gpu_facts() const override { return std::nullopt; }

  Memory allocate(std::size_t bytes, MemoryKind /*kind*/) override {
    static constexpr std::align_val_t kAlignment{kMemoryAlignment};
    return {static_cast<std::uint8_t*>(operator new(bytes, kAlignment)),
            [](std::uint8_t* data) { operator delete(data, kAlignment); }};
  }

  bool can_read(const void* /*address*/) const override { return true; }

  Memory register_memory(const Memory& pages, std::size_t /*bytes*/) override { return pages; }

  std::shared_ptr<const EglImage> register_image(void* /*handle*/) override {
    throw Error("the stages run on the CPU");
  }

  std::unique_ptr<Stream> create_stream() override { return std::make_unique<CpuStream>(); }

  std::unique_ptr<DeviceEvent> create_event(EventUse /*use*/) override {
    return std::make_unique<CpuEvent>();
  }
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace edgepipe
