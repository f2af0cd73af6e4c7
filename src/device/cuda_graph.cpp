#include "device/cuda_graph.hpp"

#include <memory>
#include <vector>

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

std::function<void()> launcher_of(const Captured& captured, cudaStream_t stream) {
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, captured.get(), 0), "prepare a graph");
  const std::shared_ptr<CUgraphExec_st> graph(made, cudaGraphExecDestroy);
  check(cudaGraphUpload(made, stream), "upload a graph");
  return [graph, stream] { check(cudaGraphLaunch(graph.get(), stream), "launch a graph"); };
}

void refuse_pageable_copy(cudaGraphNode_t node) {
  cudaMemcpy3DParms copy{};
  check(cudaGraphMemcpyNodeGetParams(node, &copy), "read a graph");
  for (const void* address : {copy.srcPtr.ptr, copy.dstPtr.ptr}) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "look up an address");
    if (attributes.type == cudaMemoryTypeUnregistered) throw Error("a part of it runs on the CPU");
  }
}

/// A library's callback frees what its work has read from the host, which each replay needs again.
void drop_callbacks(cudaGraph_t graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "read a graph");
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) check(cudaGraphGetNodes(graph, nodes.data(), &count), "read a graph");
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    check(cudaGraphNodeGetType(node, &type), "read a graph");
    if (type == cudaGraphNodeTypeMemcpy) refuse_pageable_copy(node);
    if (type != cudaGraphNodeTypeHost) continue;
    if (node != nodes.back()) throw Error("it calls the CPU part way");
    check(cudaGraphDestroyNode(node), "change a graph");
  }
}

}  // namespace

std::function<void()> library_call_as_cuda_graph(cudaStream_t stream,
                                                 const std::function<void()>& work) {
  const Captured captured = capture(stream, work);
  drop_callbacks(captured.get());
  return launcher_of(captured, stream);
}

std::function<void()> as_cuda_graph(cudaStream_t stream, std::function<void()> work) {
  try {
    return launcher_of(capture(stream, work), stream);
  } catch (const Error& error) {
    log::note(std::string("launching the kernels one by one: ") + error.what());
    return work;
  }
}

bool is_being_recorded(cudaStream_t stream) { return stream == stream_being_recorded; }

}  // namespace edgepipe
