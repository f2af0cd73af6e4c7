// Linked into edgepipe-on-stand-ins, in the place of three functions. That program has an
// integrated "GPU" that is the CPU, unless STAND_IN_REAL_GPU=1, a kernel that can be broken, and
// Argus's socket.

#include <cerrno>
#include <thread>

#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.hpp"
#include "base/health.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/tones/lookup.hpp"
#include "stages/custom/kernel_frame.hpp"
#include "tests/stand_in/block.hpp"
#include "tests/stand_in/script.hpp"
#include "tests/support/watched_device.hpp"

namespace edgepipe::test {
namespace {

constexpr int kMultiprocessors = 8;

class StandInStream final : public Stream {
 public:
  kernels::Stream handle() const override { return {nullptr, kMultiprocessors}; }
};

class StandInGpu final : public Device {
 public:
  std::string name() const override { return "stand-in"; }
  MemoryMode preferred_memory_mode() const override { return MemoryMode::mapped; }

  std::optional<GpuFacts> gpu_facts() const override {
    return GpuFacts{kMultiprocessors, "8.7", 8'000'000'000, "12.6", "12.6"};
  }

  Memory allocate(std::size_t bytes, MemoryKind kind) override {
    return memory_.allocate(bytes, kind);
  }
  bool can_read(const void* address) const override { return memory_.can_read(address); }

  Memory register_memory(const Memory& pages, std::size_t /*bytes*/) override {
    if (stand_in::fails("RegisterMemory")) throw Error("the GPU failed to register it");
    return pages;
  }

  std::shared_ptr<const EglImage> register_image(void* handle) override {
    return std::make_shared<EglImage>(handle);
  }

  /// It cannot run one, so each that it loads paints the picture 100 levels brighter.
  LoadedKernel load_kernel(const KernelImage& /*image*/) override {
    return
        [level = ++loaded_kernels_ * 100](const kernels::Stream& /*stream*/, const PlaneShape& area,
                                          const PlaneShape& /*block*/, std::span<void*> arguments) {
          const auto& frame = *static_cast<KernelFrame*>(arguments[0]);
          std::fill_n(frame.target, frame.target_stride * (area.height - 1) + area.width, level);
        };
  }

  std::unique_ptr<Stream> create_stream() override { return std::make_unique<StandInStream>(); }
  std::unique_ptr<DeviceEvent> create_event(EventUse use) override {
    return cpu_->create_event(use);
  }

 private:
  std::unique_ptr<Device> cpu_ = open_cpu_device();
  WatchedDevice memory_{*cpu_};
  int loaded_kernels_ = 0;
};

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): the linker's --wrap calls them.
decltype(open_cuda_device) real_open_gpu asm("__real_" OPEN_CUDA_DEVICE);
decltype(open_cuda_device) open_gpu asm("__wrap_" OPEN_CUDA_DEVICE);
decltype(kernels::lookup) real_lookup asm("__real_" LOOKUP);
decltype(kernels::lookup) breakable_lookup asm("__wrap_" LOOKUP);
int real_connect(int, const sockaddr*, socklen_t) asm("__real_connect");
decltype(real_connect) connect_or_pretend asm("__wrap_connect");

int connect_or_pretend(int client, const sockaddr* address, socklen_t length) {
  const char* path = reinterpret_cast<const sockaddr_un*>(address)->sun_path;
  if (address->sa_family != AF_UNIX || std::string_view(path) != "/tmp/argus_socket") {
    return real_connect(client, address, length);
  }
  const bool listens = stand_in::argus_is_listening();
  errno = ENOENT;
  return listens ? 0 : -1;
}

std::unique_ptr<Device> open_gpu() {
  return stand_in::on_real_gpu() ? real_open_gpu() : std::make_unique<StandInGpu>();
}

/// A real GPU is given an address that faults. The CPU does what `check` then would.
void access_illegal_address(const kernels::Stream& stream, kernels::PlaneJobs jobs) {
  jobs.main.source.data = nullptr;
  if (stand_in::on_real_gpu()) return real_lookup(stream, jobs);
  const std::string cause = "the GPU failed to finish a frame: an illegal memory access";
  health::declare_fatal(cause);
  throw Error(cause);
}

/// With the fault "kernel", it leaves the last pixel as it was, on a GPU alone.
void breakable_lookup(const kernels::Stream& stream, const kernels::PlaneJobs& jobs) {
  if (stand_in::fails("hung kernel")) std::this_thread::sleep_for(std::chrono::hours(1));
  if (stand_in::fails("illegal address")) return access_illegal_address(stream, jobs);
  real_lookup(stream, jobs);
  if (stream.multiprocessors == 0 || jobs.main.is_empty() || !stand_in::fails("kernel")) return;
  const auto last = [](auto plane) {
    return decltype(plane){{1, 1, 1}, plane.row(plane.height - 1) + plane.width - 1, 1};
  };
  kernels::copy(stream, last(jobs.main.source), last(jobs.main.target));
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace edgepipe::test
