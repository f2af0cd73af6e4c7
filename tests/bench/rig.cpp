#include "tests/bench/rig.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include "device/cuda_driver.hpp"
#include "kernels/cuda/check.hpp"
#include "sources/source.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::bench {
namespace {

using kernels::cuda::check;

#if CUDA_VERSION >= 12040
void require(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  throw Error(fmt::format("--sms: the driver refused a green context with error {}",
                          static_cast<int>(status)));
}

/// Returns how many it got: the hardware rounds up. The context lasts as long as the process.
int confine_to(int multiprocessors) {
  CUdevResource whole{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  require(EDGEPIPE_DRIVER(cuDeviceGetDevResource)(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  require(EDGEPIPE_DRIVER(cuDevSmResourceSplitByCount)(&part, &parts, &whole, nullptr, 0,
                                                       multiprocessors));
  require(EDGEPIPE_DRIVER(cuDevResourceGenerateDesc)(&description, &part, 1));
  require(EDGEPIPE_DRIVER(cuGreenCtxCreate)(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  require(EDGEPIPE_DRIVER(cuCtxFromGreenCtx)(&context, green));
  require(EDGEPIPE_DRIVER(cuCtxSetCurrent)(context));
  return static_cast<int>(part.sm.smCount);
}
#else
int confine_to(int /*multiprocessors*/) { throw Error("--sms needs CUDA 12.4 or later"); }
#endif

cv::Mat real_picture(const std::string& file, cv::Size size) {
  const test::Backend cpu = test::cpu_backend();
  const auto source =
      open_source(test::graph_of("stages: []", {{file}, {}, {}}).sources[0], {*cpu.device});
  const test::Image first = test::from_frame(source->read().value_or(Frame{}));
  cv::Mat gray = cpu.apply("{type: grayscale}", first).planes[0];
  // Scaling it up would make it smoother than any real picture.
  cv::copyMakeBorder(gray, gray, 0, size.height, 0, size.width, cv::BORDER_REFLECT);
  return gray({{}, size}).clone();
}

}  // namespace

Rig::Rig(int multiprocessors) : device_(open_cuda_device()) {
  int l2_bytes = 0;
  check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0), "describe itself");
  l2_bytes_ = static_cast<std::size_t>(l2_bytes);

  multiprocessors_ = device_->create_stream()->handle().multiprocessors;
  if (multiprocessors > multiprocessors_) {
    throw UsageError(fmt::format("--sms: this GPU has only {}", multiprocessors_));
  }
  if (multiprocessors > 0 && multiprocessors < multiprocessors_)
    multiprocessors_ = confine_to(multiprocessors);
  stream_ = device_->create_stream();
}

Memory Rig::upload(const cv::Mat& contents) const {
  const std::size_t bytes = contents.total() * contents.elemSize();
  Memory memory = device_->allocate(bytes, MemoryKind::device);
  check(cudaMemcpyAsync(memory.get(), contents.data, bytes, cudaMemcpyDefault, handle().cuda),
        "upload");
  wait();
  return memory;
}

Plan Rig::confined(Plan plan) const {
  for (Step& step : plan.steps) {
    step.work = [plain = step, count = multiprocessors_](Launch launch) {
      launch.stream.multiprocessors = count;
      plain.run(launch);
    };
  }
  return plan;
}

void Rig::wait() const { check(cudaStreamSynchronize(handle().cuda), "run a benchmark"); }

std::vector<TestPicture> make_pictures(const std::string& file, cv::Size size) {
  std::vector<TestPicture> pictures;
  if (!file.empty()) pictures.push_back({"real", real_picture(file, size)});
  const cv::Mat random = test::noise({size.width, size.height});
  pictures.push_back({"flat", cv::Mat(size, CV_8U, 128)});
  pictures.push_back({"two-level", random > 127});
  pictures.push_back({"random", random});
  return pictures;
}

}  // namespace edgepipe::bench
