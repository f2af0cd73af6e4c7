#pragma once

#include <functional>

#include "stages/detection/tensors.hpp"

namespace edgepipe {

/// What a model needs of a device. It is made beforehand, since loading may outlast the device.
struct ModelMemory {
  ModelMemory(const ModelFile& model, const ModelFormat& format, Device& device);

  /// Sleeps until the stream's work is done.
  void finish() const;

  std::optional<Tensors> on_host;
  std::optional<Tensors> on_gpu;
  Memory scratch;
  std::string gpu;  ///< Its name and versions.
  std::unique_ptr<DeviceEvent> finished;
  std::unique_ptr<Stream> stream;  ///< Last, so that its work ends before the memory is freed.
};

struct LoadedSession {
  Provider provider = Provider::cpu;
  std::shared_ptr<Session> session = {};
  std::function<void()> run = {};  ///< Queues it on the stream, unless it is the CPU's.
};

/// Starts the model on the provider that is asked for, or else on the first that works, and logs
/// which. That may take minutes. Throws `Error`.
LoadedSession load_session(const ModelFile& model, const ModelMemory& memory,
                           std::optional<Provider> asked);

}  // namespace edgepipe
