#pragma once

#include <functional>

#include <cuda_runtime_api.h>

namespace edgepipe {

/// As `Stream::record`. If the driver will not make a graph, the result is `work` itself.
std::function<void()> as_cuda_graph(cudaStream_t stream, std::function<void()> work);

/// Whether this thread is inside `as_cuda_graph` for the stream.
bool is_being_recorded(cudaStream_t stream);

/// As `Stream::record_library_call`.
std::function<void()> library_call_as_cuda_graph(cudaStream_t stream,
                                                 const std::function<void()>& work);

}  // namespace edgepipe
