#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <vector>

#include "device/device.hpp"

namespace edgepipe::test {

/// Counts another device's allocations, and, as a GPU does, reads only the memory that it gave out.
class WatchedDevice final : public Device {
 public:
  explicit WatchedDevice(Device& device) : device_(device) {}

  std::size_t allocations() const {
    const std::scoped_lock lock(mutex_);
    return blocks_.size();
  }

  Memory allocate(std::size_t bytes, MemoryKind kind) override {
    Memory memory = device_.allocate(bytes, kind);
    const std::scoped_lock lock(mutex_);
    blocks_.push_back({memory, kind == MemoryKind::shared ? bytes : 0});
    return memory;
  }

  bool can_read(const void* address) const override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(blocks_, [&](const Block& block) {
      const std::less<> before;
      return !before(address, block.memory.get()) &&
             before(address, block.memory.get() + block.shared_bytes);
    });
  }

  std::string name() const override { return device_.name(); }
  MemoryMode preferred_memory_mode() const override { return device_.preferred_memory_mode(); }
  std::optional<GpuFacts> gpu_facts() const override { return device_.gpu_facts(); }

  Memory register_memory(const Memory& pages, std::size_t bytes) override {
    return device_.register_memory(pages, bytes);
  }

  std::shared_ptr<const EglImage> register_image(void* handle) override {
    return device_.register_image(handle);
  }

  LoadedKernel load_kernel(const KernelImage& image) override { return device_.load_kernel(image); }

  std::unique_ptr<Stream> create_stream() override { return device_.create_stream(); }
  std::unique_ptr<DeviceEvent> create_event(EventUse use) override {
    return device_.create_event(use);
  }

 private:
  struct Block {
    Memory memory;  ///< Kept, so that nobody else is given its address.
    std::size_t shared_bytes;
  };

  Device& device_;
  mutable std::mutex mutex_;
  std::vector<Block> blocks_;
};

}  // namespace edgepipe::test
