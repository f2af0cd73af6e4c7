#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/format.hpp"
#include "device/egl_image.hpp"
#include "kernels/stream.hpp"

namespace edgepipe {

/// How pixels get between the host's buffers and the kernels.
enum class MemoryMode {
  host,    ///< There is no GPU.
  mapped,  ///< Kernels read and write pinned host memory directly.
  copy,    ///< The copy engines move frames to and from GPU memory.
};

template <>
inline constexpr std::array<std::string_view, 3> kNames<MemoryMode>{"host", "mapped", "copy"};

/// Nothing for "auto".
inline std::optional<MemoryMode> chosen_memory_mode(std::string_view choice) {
  return choice == "auto" ? std::nullopt : std::optional(named<MemoryMode>(choice));
}

inline const char* device_kind(MemoryMode mode) {
  return mode == MemoryMode::host ? "cpu" : "cuda";
}

enum class MemoryKind {
  device,  ///< For kernels alone.
  shared,  ///< For the CPU too: pinned and mapped, where there is a GPU.
};

/// Aligned to `kMemoryAlignment`, and freed by its last holder.
using Memory = std::shared_ptr<std::uint8_t>;
inline constexpr int kMemoryAlignment = 64;

/// A queue of work that runs in order. Destroying it waits for that work.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual kernels::Stream handle() const = 0;

  /// `work` must queue the same on this stream whenever it is called. The result does so too, and
  /// on a GPU in one launch.
  virtual std::function<void()> record(std::function<void()> work) const { return work; }

  /// The same for a library's work, which must never be done again by itself. Throws an `Error` if
  /// it cannot be recorded.
  virtual std::function<void()> record_library_call(std::function<void()> work) const {
    return work;
  }
};

enum class EventUse { ordering, waiting, timing };

/// A point in a stream.
class DeviceEvent {
 public:
  virtual ~DeviceEvent() = default;
  virtual void record(const Stream& stream) = 0;

  /// What is queued on `stream` from now on starts after the latest recorded point, if any.
  virtual void precede(const Stream& stream) const = 0;

  /// Sleeps until the stream has passed the point. Throws if its work failed.
  virtual void wait() const = 0;

  /// For two timing events that have been passed.
  virtual std::chrono::nanoseconds since(const DeviceEvent& earlier) const = 0;
};

struct GpuFacts {
  int multiprocessors = 0;  ///< Those that are switched on.
  std::string capability;   ///< "8.7"
  std::size_t memory_bytes = 0;
  std::string driver_cuda;  ///< The newest CUDA that the driver runs.
  std::string built_cuda;
};

/// Machine code for one GPU, and the function in it to launch.
struct KernelImage {
  std::string entry;
  std::string code;
};

/// Queues a kernel with a thread for each pixel of `area`, in blocks of the shape of `block`.
using LoadedKernel = std::function<void(const kernels::Stream& stream, const PlaneShape& area,
                                        const PlaneShape& block, std::span<void*> arguments)>;

/// CUDA or the CPU. Safe to use from several threads.
class Device {
 public:
  virtual ~Device() = default;

  /// "NVIDIA Orin"
  virtual std::string name() const = 0;

  /// `host` if, and only if, this is the CPU.
  virtual MemoryMode preferred_memory_mode() const = 0;

  /// Nothing for the CPU.
  virtual std::optional<GpuFacts> gpu_facts() const = 0;

  virtual Memory allocate(std::size_t bytes, MemoryKind kind) = 0;

  /// Whether kernels and copy engines can read this host address directly.
  virtual bool can_read(const void* address) const = 0;

  /// Makes memory that it did not allocate like shared memory, for as long as the result is held.
  /// That is its address for kernels, which may be another. Throws an `Error` if it cannot.
  virtual Memory register_memory(const Memory& pages, std::size_t bytes) = 0;

  /// Takes an `EGLImageKHR`. Throws an `Error` that says why if kernels cannot reach it.
  virtual std::shared_ptr<const EglImage> register_image(void* handle) = 0;

  /// The `CUcontext` that its kernels run in, for codecs to share. Null if there is none.
  virtual void* cuda_context() const { return nullptr; }

  /// How many hardware decoders work side by side; 0 if that is unknown.
  virtual int video_decoders() const { return 0; }

  virtual LoadedKernel load_kernel(const KernelImage& /*image*/) {
    throw Error("a CUDA kernel needs a GPU");
  }

  virtual std::unique_ptr<Stream> create_stream() = 0;
  virtual std::unique_ptr<DeviceEvent> create_event(EventUse use) = 0;

  bool is_gpu() const { return preferred_memory_mode() != MemoryMode::host; }
};

std::unique_ptr<Device> open_cpu_device();

/// The first GPU that CUDA_VISIBLE_DEVICES leaves. Throws an `Error` that says why there is none.
std::unique_ptr<Device> open_cuda_device();

}  // namespace edgepipe
