#include "stages/detection/loading.hpp"

#include <condition_variable>
#include <thread>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/time.hpp"
#include "stages/detection/engine_cache.hpp"

namespace edgepipe {
namespace {

/// Logs that `task` goes on, for as long as the result is held.
std::jthread log_progress(std::string task) {
  return std::jthread([task = std::move(task), began = Clock::now()](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, std::chrono::seconds(30),
                           [&] { return stop.stop_requested(); }))
      log::note(fmt::format("{}: {:.0f} s so far", task, to_seconds(Clock::now() - began)));
  });
}

class Loader {
 public:
  Loader(const ModelFile& model, const Tensors& host, const ModelMemory& memory)
      : model_(model), host_(host), memory_(memory), name_("'" + model.path.string() + "'") {}

  LoadedSession on(Provider provider) const {
    if (provider == Provider::cpu) return on_cpu();
    if (!memory_.on_gpu) throw Error("the stages run on the CPU");
    check_provider(provider);
    if (provider == Provider::cuda) return replayed(on_gpu({provider}));
    try {
      return on_tensorrt(/*in_half_floats=*/true);
    } catch (const Error& error) {
      log::note(fmt::format("{} does not run on TensorRT in float16: {}", name_, error.what()));
      return on_tensorrt(/*in_half_floats=*/false);
    }
  }

 private:
  LoadedSession opened(const SessionSettings& settings, const Tensors& tensors) const {
    const auto session = std::make_shared<Session>(model_.path, settings);
    tensors.bind_to(*session);
    return {settings.provider, session, [session] { session->run(); }};
  }

  LoadedSession on_cpu() const {
    host_.fill_inputs(0);
    return opened({}, host_);
  }

  const Tensors& gpu() const { return memory_.on_gpu.value(); }  // NOLINT(*-optional-access)

  /// What a GPU's session gives for a made-up picture.
  Tensors::Summary tried(const std::function<void()>& run, int seed) const {
    host_.fill_inputs(seed);
    gpu().copy_inputs_from(host_, memory_.stream->handle());
    run();
    host_.copy_outputs_from(gpu(), memory_.stream->handle());
    memory_.finish();
    return host_.summary();
  }

  LoadedSession on_gpu(SessionSettings settings) const {
    settings.stream = memory_.stream->handle();
    // Trying every way would take seconds, and give other results from one start to the next.
    settings.provider_keys["cudnn_conv_algo_search"] = "HEURISTIC";
    settings.provider_keys["arena_extend_strategy"] = "kSameAsRequested";
    LoadedSession loaded = opened(settings, gpu());
    // The first run builds, and the second allocates for good.
    tried(loaded.run, 0);
    loaded.run();
    return loaded;
  }

  LoadedSession on_tensorrt(bool in_half_floats) const {
    using Verdict = EngineCache::Verdict;
    const EngineCache cache(model_, memory_.gpu + (in_half_floats ? " float16" : " float32"));
    constexpr const char* kWrong = "its engine gives other results than the CPU";
    if (cache.verdict() == Verdict::wrong) throw Error(kWrong);
    SessionSettings settings{.provider = Provider::tensorrt,
                             .provider_keys = {{"trt_fp16_enable", in_half_floats ? "1" : "0"}}};
    if (const std::optional<std::filesystem::path>& folder = cache.folder()) {
      settings.provider_keys["trt_engine_cache_enable"] = "1";
      settings.provider_keys["trt_engine_cache_path"] = folder->string();
    }
    if (cache.verdict() == Verdict::right) {
      try {
        return replayed(on_gpu(settings));
      } catch (const Error&) {
        cache.set_verdict(Verdict::unchecked);  // It may be damaged, and is built anew next time.
        throw;
      }
    }
    const std::string task = "TensorRT is building an engine for " + name_;
    log::note(task + ", once; that can take ten minutes");
    const std::jthread progress = log_progress(task);
    const LoadedSession loaded = on_gpu(settings);
    const Tensors::Summary given = tried(loaded.run, 0);
    on_cpu().run();
    const bool is_right = agree(given, host_.summary());
    cache.set_verdict(is_right ? Verdict::right : Verdict::wrong);
    if (!is_right) throw Error(kWrong);
    return replayed(loaded);
  }

  /// ONNX Runtime's own CUDA graphs are recorded in a mode that makes other threads' calls fail,
  /// which would stop the cameras that are running.
  LoadedSession replayed(LoadedSession loaded) const {
    const Tensors::Summary expected = tried(loaded.run, 1);
    tried(loaded.run, 2);
    try {
      const std::function<void()> graph = memory_.stream->record_library_call(loaded.run);
      if (!agree(tried(graph, 1), expected)) throw Error("the graph gives other results");
      loaded.run = graph;
    } catch (const Error& error) {
      log::note(fmt::format("{} runs without a CUDA graph: {}", name_, error.what()));
      if (!agree(tried(loaded.run, 1), expected)) throw Error("its results vary");
    }
    return loaded;
  }

  const ModelFile& model_;
  const Tensors& host_;
  const ModelMemory& memory_;
  std::string name_;
};

}  // namespace

ModelMemory::ModelMemory(const ModelFile& model, const ModelFormat& format, Device& device)
    : on_host(std::in_place, model, format, device, MemoryKind::shared),
      scratch(
          device.allocate(format.decoding.rows() * kernels::kBoxScratchBytes, MemoryKind::device)),
      finished(device.create_event(EventUse::waiting)),
      stream(device.create_stream()) {
  if (const std::optional facts = device.gpu_facts()) {
    on_gpu.emplace(model, format, device, MemoryKind::device);
    gpu = fmt::format("{} {} {} {}", device.name(), facts->capability, facts->multiprocessors,
                      facts->driver_cuda);
  }
}

void ModelMemory::finish() const {
  finished->record(*stream);
  finished->wait();
}

LoadedSession load_session(const ModelFile& model, const ModelMemory& memory,
                           std::optional<Provider> asked) {
  const OnnxRuntime& runtime = OnnxRuntime::get();
  std::vector<Provider> providers =
      memory.on_gpu ? runtime.providers() : std::vector{Provider::cpu};
  if (asked) providers = {*asked};
  const Loader loader(model, memory.on_host.value(), memory);  // NOLINT(*-optional-access)
  const std::string name = model.path.string();
  for (auto provider = providers.begin();; ++provider) {
    try {
      LoadedSession loaded = loader.on(*provider);
      log::note(fmt::format("'{}' runs on {}, with ONNX Runtime {}", name, describe(*provider),
                            runtime.version()));
      if (memory.on_gpu && !asked && providers.size() == 1)
        log::warning("that build of ONNX Runtime has no GPU provider; see docs/detection.md");
      return loaded;
    } catch (const Error& error) {
      const std::string failure =
          fmt::format("'{}' cannot run on {}: {}", name, describe(*provider), error.what());
      if (*provider == providers.back()) throw Error(failure);
      log::warning(failure);
    }
  }
}

}  // namespace edgepipe
