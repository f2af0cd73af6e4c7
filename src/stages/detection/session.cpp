#include "stages/detection/session.hpp"

#include <fmt/core.h>
#include <sched.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void add_provider(ort::SessionOptions* options, const SessionSettings& settings,
                  Provider provider) {
  const OnnxRuntime& runtime = OnnxRuntime::get();
  const ort::ProviderCalls& calls = provider == Provider::tensorrt ? ort::kTensorRt : ort::kCuda;
  const auto own = runtime.make(calls.release, calls.create);
  std::vector<ort::Text> keys;
  std::vector<ort::Text> values;
  for (const auto& [key, value] : settings.provider_keys) {
    if (key.starts_with("trt_") != (provider == Provider::tensorrt)) continue;
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  if (!keys.empty()) runtime.call(calls.update, own.get(), keys.data(), values.data(), keys.size());
  if (settings.stream.cuda != nullptr)
    runtime.call(calls.update_with_value, own.get(), "user_compute_stream", settings.stream.cuda);
  runtime.call(calls.append, options, own.get());
}

OnnxRuntime::Owned<ort::SessionOptions> options_for(const SessionSettings& settings) {
  const OnnxRuntime& runtime = OnnxRuntime::get();
  auto options = runtime.make(ort::kReleaseSessionOptions, ort::kCreateSessionOptions);
  const bool on_cpu = settings.provider == Provider::cpu;
  // Left to itself, it would tie a thread to each core, and have them spin.
  runtime.call(ort::kSetIntraOpNumThreads, options.get(), on_cpu ? usable_cores() : 1);
  runtime.call(ort::kAddSessionConfigEntry, options.get(), "session.intra_op.allow_spinning", "0");
  if (!settings.optimizes) runtime.call(ort::kSetSessionGraphOptimizationLevel, options.get(), 0);
  // CUDA takes the layers that TensorRT does not know.
  if (settings.provider == Provider::tensorrt)
    add_provider(options.get(), settings, Provider::tensorrt);
  if (!on_cpu) add_provider(options.get(), settings, Provider::cuda);
  return options;
}

}  // namespace

std::size_t TensorSpec::element_bytes() const {
  switch (element) {
    case kernels::NumberType::float16: return 2;
    case kernels::NumberType::float32:
    case kernels::NumberType::int32: return 4;
    case kernels::NumberType::int64: return 8;
  }
  return 0;
}

double TensorSpec::count() const {
  double product = 1;
  for (const std::int64_t size : shape) product *= static_cast<double>(size);
  return product;
}

std::string TensorSpec::description() const {
  std::vector<std::string> sizes;
  sizes.reserve(shape.size());
  for (const std::int64_t size : shape) sizes.push_back(size < 0 ? "any" : std::to_string(size));
  return fmt::format("{} [{}]", printable(name), join(sizes));
}

void check_provider(Provider provider) { options_for({provider}); }

Session::Session(const std::filesystem::path& model, const SessionSettings& settings)
    : session_(runtime_.make(ort::kReleaseSession, ort::kCreateSession, runtime_.environment(),
                             model.c_str(), options_for(settings).get())),
      memory_(runtime_.make(ort::kReleaseMemoryInfo, ort::kCreateMemoryInfo,
                            settings.provider == Provider::cpu ? "Cpu" : "Cuda", 0, 0, 0)),
      run_options_(runtime_.make(ort::kReleaseRunOptions, ort::kCreateRunOptions)) {
  runtime_.call(ort::kAddRunConfigEntry, run_options_.get(),
                "disable_synchronize_execution_providers", "1");
}

TensorSpec Session::spec_of(std::string name, const ort::ShapeInfo* info) const {
  if (info == nullptr) return {std::move(name), {}, {}};  // It is no tensor.
  int element = 0;
  std::size_t rank = 0;
  runtime_.call(ort::kGetTensorElementType, info, &element);
  runtime_.call(ort::kGetDimensionsCount, info, &rank);
  std::vector<std::int64_t> shape(rank);
  runtime_.call(ort::kGetDimensions, info, shape.data(), rank);
  return {std::move(name), static_cast<kernels::NumberType>(element), shape};
}

TensorSpecs Session::specs_of(const ort::Side& side) const {
  std::size_t count = 0;
  runtime_.call(side.count, session_.get(), &count);
  TensorSpecs specs;
  for (std::size_t i = 0; i < count; ++i) {
    const auto type = runtime_.make(ort::kReleaseTypeInfo, side.type, session_.get(), i);
    const ort::ShapeInfo* info = nullptr;
    runtime_.call(ort::kCastTypeInfoToTensorInfo, type.get(), &info);
    const std::string name = runtime_.text([&](ort::Allocator* allocator, char** text) {
      runtime_.call(side.name, session_.get(), i, allocator, text);
    });
    specs.push_back(spec_of(name, info));
  }
  return specs;
}

std::string Session::metadata(const char* key) const {
  const auto all =
      runtime_.make(ort::kReleaseModelMetadata, ort::kSessionGetModelMetadata, session_.get());
  return runtime_.text([&](ort::Allocator* allocator, char** text) {
    runtime_.call(ort::kLookupCustomMetadata, all.get(), allocator, key, text);
  });
}

Session::Bound Session::bound(const TensorSpec& spec, void* data) const {
  if (data == nullptr) return {spec.name, {nullptr, runtime_[ort::kReleaseValue]}};
  return {spec.name, runtime_.make(ort::kReleaseValue, ort::kCreateTensorWithData, memory_.get(),
                                   data, spec.bytes(), spec.shape.data(), spec.shape.size(),
                                   static_cast<int>(spec.element))};
}

void Session::bind_input(const TensorSpec& spec, void* data) {
  inputs_.push_back(bound(spec, data));
}

void Session::bind_output(const TensorSpec& spec, void* data) {
  outputs_.push_back(bound(spec, data));
}

void Session::run() {
  std::vector<ort::Text> names;
  std::vector<ort::Value*> values;
  for (const std::vector<Bound>* side : {&inputs_, &outputs_}) {
    for (const auto& [name, value] : *side) {
      names.push_back(name.c_str());
      values.push_back(value.get());
    }
  }
  const std::size_t count = inputs_.size();
  runtime_.call(ort::kRun, session_.get(), run_options_.get(), names.data(), values.data(), count,
                names.data() + count, outputs_.size(), values.data() + count);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (!outputs_[i].value) outputs_[i].value.reset(values[count + i]);
  }
}

std::pair<TensorSpec, const void*> Session::output(std::size_t index) const {
  const auto& [name, value] = outputs_.at(index);
  void* data = nullptr;
  runtime_.call(ort::kGetTensorMutableData, value.get(), &data);
  const auto info =
      runtime_.make(ort::kReleaseTensorTypeAndShapeInfo, ort::kGetTensorTypeAndShape, value.get());
  return {spec_of(name, info.get()), data};
}

}  // namespace edgepipe
