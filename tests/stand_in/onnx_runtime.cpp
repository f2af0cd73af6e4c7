// ONNX Runtime, with TensorRT and CUDA providers that are the real library's CPU provider. Tests
// name that library in STAND_IN_ONNXRUNTIME, and cause faults by making files in the working
// folder.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <type_traits>

#include <dlfcn.h>

#include "stages/detection/ort_api.hpp"

namespace edgepipe::ort {
namespace {

using Keys = std::map<std::string, std::string>;

constexpr Function<Status*(int, Text)> kCreateStatus{0};

const ApiBase& real_base() {
  static void* const kLibrary = dlopen(std::getenv("STAND_IN_ONNXRUNTIME"), RTLD_NOW);
  return *reinterpret_cast<const ApiBase* (*)()>(dlsym(kLibrary, "OrtGetApiBase"))();
}

template <typename Signature>
Signature* real(Function<Signature> function) {
  return reinterpret_cast<Signature*>(real_base().api(kApiVersion)[function.place]);
}

bool has_fault(const char* name) { return std::filesystem::exists(std::string("fault-") + name); }
Status* failure(Text message) { return real(kCreateStatus)(1, message); }
void note(const std::string& line) { std::ofstream("runtime.txt", std::ios::app) << line << '\n'; }

void wait_while(const char* fault) {
  while (has_fault(fault)) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

thread_local Keys provider_keys;  // Of the options that are being made.
std::mutex sessions_mutex;
std::map<const Session*, Keys> sessions;

Status* create_options(SessionOptions** options) {
  provider_keys.clear();
  return real(kCreateSessionOptions)(options);
}

Status* update_keys(ProviderOptions* /*options*/, const Text* keys, const Text* values,
                    Size count) {
  for (Size i = 0; i < count; ++i) provider_keys[keys[i]] = values[i];
  return nullptr;
}

Status* list_providers(char*** names, int* count) {
  static std::array<Text, 2> listed{"TensorrtExecutionProvider", "CUDAExecutionProvider"};
  *names = const_cast<char**>(listed.data());
  *count = listed.size();
  return nullptr;
}

Status* create_session(const Environment* environment, Text path, const SessionOptions* options,
                       Session** session) {
  if (provider_keys.contains("trt_fp16_enable")) {
    const std::filesystem::path folder = provider_keys["trt_engine_cache_path"];
    const bool is_cached = !folder.empty() && std::filesystem::exists(folder / "built");
    note((is_cached ? "load float" : "build float") +
         std::string(provider_keys["trt_fp16_enable"] == "1" ? "16" : "32"));
    if (!folder.empty()) std::ofstream(folder / "built").flush();
    wait_while("building");
  } else if (!provider_keys.empty() && has_fault("driver")) {
    return failure("CUDA failure 34: the driver is a stub");
  }
  Status* status = real(kCreateSession)(environment, path, options, session);
  const std::scoped_lock lock(sessions_mutex);
  if (status == nullptr) sessions[*session] = provider_keys;
  return status;
}

std::pair<char*, Size> memory_of(const Value* value) {
  void* data = nullptr;
  ShapeInfo* info = nullptr;
  int element = 0;
  std::array<std::int64_t, 4> sizes{1, 1, 1, 1};
  real(kGetTensorMutableData)(const_cast<Value*>(value), &data);
  real(kGetTensorTypeAndShape)(value, &info);
  real(kGetTensorElementType)(info, &element);
  real(kGetDimensions)(info, sizes.data(), sizes.size());
  real(kReleaseTensorTypeAndShapeInfo)(info);
  return {static_cast<char*>(data),
          sizes[0] * sizes[1] * sizes[2] * sizes[3] * (element == 10 ? 2 : 4)};
}

Status* run(Session* session, const RunOptions* options, const Text* input_names,
            const Value* const* inputs, Size input_count, const Text* output_names,
            Size output_count, Value** outputs) {
  if (has_fault("failing")) return failure("out of memory");
  wait_while("stalled");
  if (has_fault("slow")) std::this_thread::sleep_for(std::chrono::milliseconds(150));
  const auto [picture, bytes] = memory_of(inputs[0]);
  std::ofstream("tensor.bin", std::ios::binary).write(picture, static_cast<std::streamsize>(bytes));
  Status* status = real(kRun)(session, options, input_names, inputs, input_count, output_names,
                              output_count, outputs);
  const std::scoped_lock lock(sessions_mutex);
  if (sessions[session]["trt_fp16_enable"] == "1" && has_fault("float16"))
    std::fill_n(memory_of(outputs[0]).first, memory_of(outputs[0]).second, 0);
  return status;
}

void* const* table(std::uint32_t /*version*/) {
  static std::array<void*, kCuda.update_with_value.place + 1> functions;
  std::copy_n(real_base().api(kApiVersion), functions.size(), functions.begin());
  const auto set = []<typename Signature>(Function<Signature> function,
                                          std::type_identity_t<Signature*> own) {
    functions.at(function.place) = reinterpret_cast<void*>(own);
  };
  const auto succeed = [](auto... /*values*/) -> Status* { return nullptr; };
  set(kCreateSessionOptions, create_options);
  set(kCreateSession, create_session);
  set(kRun, run);
  set(kGetAvailableProviders, list_providers);
  set(kReleaseAvailableProviders, succeed);
  set(kCreateMemoryInfo, [](Text /*name*/, int type, int id, int memory, MemoryInfo** info) {
    return real(kCreateMemoryInfo)("Cpu", type, id, memory, info);
  });
  for (const ProviderCalls& calls : {kTensorRt, kCuda}) {
    set(calls.create, succeed);
    set(calls.update, update_keys);
    set(calls.append, succeed);
  }
  set(kTensorRt.append, [](SessionOptions* /*options*/, const ProviderOptions* /*own*/) {
    return has_fault("tensorrt") ? failure("libnvinfer.so.10: cannot open it") : nullptr;
  });
  return functions.data();
}

}  // namespace
}  // namespace edgepipe::ort

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage)
extern "C" const edgepipe::ort::ApiBase* OrtGetApiBase() {
  using namespace edgepipe::ort;
  const char* telemetry = std::getenv("ORT_DISABLE_TELEMETRY");
  note(std::string("ORT_DISABLE_TELEMETRY=") + (telemetry != nullptr ? telemetry : ""));
  static const ApiBase kBase{table, real_base().version};
  return &kBase;
}
