#include "device/cuda_graph.hpp"

#include <memory>

#include "base/log.hpp"
#include "kernels/cuda/check.hpp"

namespace edgepipe {
namespace {

using kernels::cuda::check;
using Captured = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

thread_local cudaStream_t stream_being_recorded = nullptr;

Captured capture(cudaStream_t stream, const std::function<void()>& work) {
  // Other pipelines' threads go on allocating and waiting meanwhile.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "record a graph");
  stream_being_recorded = stream;
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  stream_being_recorded = nullptr;
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &graph);
  Captured captured(graph, cudaGraphDestroy);
  check(status, "record a graph");
  if (failure) std::rethrow_exception(failure);
  return captured;
}

}  // namespace

std::function<void()> as_cuda_graph(cudaStream_t stream, std::function<void()> work) {
  try {
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, capture(stream, work).get(), 0), "prepare a graph");
    const std::shared_ptr<CUgraphExec_st> graph(made, cudaGraphExecDestroy);
    check(cudaGraphUpload(made, stream), "upload a graph");
    return [graph, stream] { check(cudaGraphLaunch(graph.get(), stream), "launch a graph"); };
  } catch (const Error& error) {
    log::note(std::string("launching the kernels one by one: ") + error.what());
    return work;
  }
}

bool is_being_recorded(cudaStream_t stream) { return stream == stream_being_recorded; }

}  // namespace edgepipe
