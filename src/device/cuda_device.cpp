#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/cuda_graph.hpp"
#include "device/cuda_module.hpp"
#include "device/device.hpp"
#include "device/in_context.hpp"
#include "device/nvdec.hpp"
#include "kernels/cuda/check.hpp"
#include "kernels/tones/histogram.hpp"

namespace edgepipe {
namespace {

using kernels::cuda::check;

class CudaStream final : public Stream {
 public:
  explicit CudaStream(int multiprocessors) : handle_{nullptr, multiprocessors} {
    check(cudaStreamCreateWithFlags(&handle_.cuda, cudaStreamNonBlocking), "create a stream");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;

  ~CudaStream() override {
    cudaStreamSynchronize(handle_.cuda);
    cudaStreamDestroy(handle_.cuda);
  }

  kernels::Stream handle() const override { return handle_; }

  std::function<void()> record(std::function<void()> work) const override {
    return as_cuda_graph(handle_.cuda, std::move(work));
  }

  std::function<void()> record_library_call(std::function<void()> work) const override {
    return library_call_as_cuda_graph(handle_.cuda, work);
  }

 private:
  kernels::Stream handle_;
};

class CudaEvent final : public DeviceEvent {
 public:
  explicit CudaEvent(EventUse use) {
    unsigned flags = use == EventUse::timing ? cudaEventDefault : cudaEventDisableTiming;
    if (use == EventUse::waiting) flags |= cudaEventBlockingSync;
    check(cudaEventCreateWithFlags(&event_, flags), "create an event");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { cudaEventDestroy(event_); }

  void record(const Stream& stream) override {
    cudaStream_t handle = stream.handle().cuda;
    // Otherwise a graph would take it for an edge, and not record it.
    const unsigned flags =
        is_being_recorded(handle) ? cudaEventRecordExternal : cudaEventRecordDefault;
    check(cudaEventRecordWithFlags(event_, handle, flags), "record an event");
  }

  void precede(const Stream& stream) const override {
    check(cudaStreamWaitEvent(stream.handle().cuda, event_), "order two frames");
  }

  void wait() const override { check(cudaEventSynchronize(event_), "finish a frame"); }

  std::chrono::nanoseconds since(const DeviceEvent& earlier) const override {
    float milliseconds = 0;
    check(
        cudaEventElapsedTime(&milliseconds, dynamic_cast<const CudaEvent&>(earlier).event_, event_),
        "time a step");
    return std::chrono::round<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

 private:
  cudaEvent_t event_ = nullptr;
};

int driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string why_unusable(cudaError_t status) {
  if (driver_version() == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorNoDevice) return "the NVIDIA driver shows no GPU";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the driver supports CUDA {}, but this program was built with CUDA {}",
                       version_text(driver_version()), CUDART_VERSION / 1000);
  }
  return fmt::format("CUDA did not start ({})", cudaGetErrorString(status));
}

class CudaDevice final : public Device {
 public:
  CudaDevice() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
      cudaGetLastError();
      throw Error(why_unusable(status));
    }
    // Whether a wait spins by default varies by platform.
    check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "start");
    check(cudaGetDeviceProperties(&properties_, 0), "describe itself");
    check(cudaFree(nullptr), "start");  // Makes the primary context current.
    EDGEPIPE_DRIVER(cuCtxGetCurrent)(&context_);
    run_trial_kernel();
  }

  std::string name() const override { return properties_.name; }

  MemoryMode preferred_memory_mode() const override {
    return properties_.integrated != 0 ? MemoryMode::mapped : MemoryMode::copy;
  }

  std::optional<GpuFacts> gpu_facts() const override {
    return GpuFacts{
        properties_.multiProcessorCount, fmt::format("{}.{}", properties_.major, properties_.minor),
        properties_.totalGlobalMem, version_text(driver_version()), version_text(CUDART_VERSION)};
  }

  Memory allocate(std::size_t bytes, MemoryKind kind) override {
    const InContext scope(context_);
    const bool shared = kind == MemoryKind::shared;
    void* data = nullptr;
    // With unified addressing, kernels use the same pointer as the host.
    check(shared ? cudaHostAlloc(&data, bytes, cudaHostAllocMapped | cudaHostAllocPortable)
                 : cudaMalloc(&data, bytes),
          ((shared ? "pin " : "allocate ") + byte_size(bytes)).c_str());
    return {static_cast<std::uint8_t*>(data), [context = context_, shared](std::uint8_t* block) {
              const InContext freeing(context);
              shared ? cudaFreeHost(block) : cudaFree(block);
            }};
  }

  bool can_read(const void* address) const override {
    const InContext scope(context_);
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "look up an address");
    return attributes.type == cudaMemoryTypeHost;
  }

  Memory register_memory(const Memory& pages, std::size_t bytes) override {
    const InContext scope(context_);
    check(cudaHostRegister(pages.get(), bytes, cudaHostRegisterMapped | cudaHostRegisterPortable),
          ("register " + byte_size(bytes)).c_str());
    Memory registered(pages.get(), [context = context_, pages](std::uint8_t* data) {
      const InContext freeing(context);
      cudaHostUnregister(data);
    });
    void* address = nullptr;
    check(cudaHostGetDevicePointer(&address, pages.get(), 0), "map registered memory");
    return {registered, static_cast<std::uint8_t*>(address)};
  }

  std::shared_ptr<const EglImage> register_image(void* handle) override {
    const InContext scope(context_);
    return {new EglImage(handle), [context = context_](const EglImage* image) {
              const InContext freeing(context);
              delete image;
            }};
  }

  void* cuda_context() const override { return context_; }
  int video_decoders() const override { return count_nvdec_engines(context_); }

  LoadedKernel load_kernel(const KernelImage& image) override {
    return load_cuda_module(context_, image);
  }

  std::unique_ptr<Stream> create_stream() override {
    return std::make_unique<CudaStream>(properties_.multiProcessorCount);
  }

  std::unique_ptr<DeviceEvent> create_event(EventUse use) override {
    return std::make_unique<CudaEvent>(use);
  }

 private:
  /// Finds a GPU that is busy, or too old for our code, while falling back is still possible.
  void run_trial_kernel() {
    const Memory pixel = allocate(1, MemoryKind::shared);
    const Memory counts = allocate(sizeof(kernels::Histogram), MemoryKind::device);
    *pixel = 0;
    const CudaStream stream(1);
    kernels::histogram(stream.handle(), {{1, 1, 1}, pixel.get(), 1},
                       reinterpret_cast<kernels::Histogram*>(counts.get()));
    check(cudaStreamSynchronize(stream.handle().cuda), "run a kernel");
  }

  cudaDeviceProp properties_{};
  CUcontext context_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device() { return std::make_unique<CudaDevice>(); }

}  // namespace edgepipe
