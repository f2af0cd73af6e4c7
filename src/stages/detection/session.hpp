#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "kernels/detection/numbers.hpp"
#include "kernels/stream.hpp"
#include "stages/detection/runtime.hpp"

namespace edgepipe {

/// One of a model's inputs or outputs.
struct TensorSpec {
  std::string name;
  kernels::NumberType element;      ///< May be none of the enumerators.
  std::vector<std::int64_t> shape;  ///< A size that the model leaves open is negative.

  /// Zero for a type that is not known here.
  std::size_t element_bytes() const;

  /// As a double, which no model's sizes overflow.
  double count() const;
  std::size_t bytes() const { return static_cast<std::size_t>(count()) * element_bytes(); }

  /// "images [1, 3, 640, 640]"
  std::string description() const;
};

using TensorSpecs = std::vector<TensorSpec>;

struct SessionSettings {
  Provider provider = Provider::cpu;
  kernels::Stream stream = {};  ///< Where a GPU's provider queues its work.
  std::map<std::string, std::string> provider_keys = {};  ///< As ONNX Runtime names them.
  bool optimizes = true;
};

/// Throws an `Error` if the provider's own libraries cannot be loaded.
void check_provider(Provider provider);

/// A model in ONNX Runtime. Its functions throw `Error`.
class Session {
 public:
  Session(const std::filesystem::path& model, const SessionSettings& settings);

  TensorSpecs inputs() const { return specs_of(ort::kInputs); }
  TensorSpecs outputs() const { return specs_of(ort::kOutputs); }

  /// Empty if the model lacks it.
  std::string metadata(const char* key) const;

  /// The memory is the GPU's for a GPU's provider, and must outlive the session.
  void bind_input(const TensorSpec& spec, void* data);

  /// Without `data`, the first run allocates it in whatever shape it takes.
  void bind_output(const TensorSpec& spec, void* data);

  /// A GPU's provider only queues the work.
  void run();

  /// After a run: a bound output's shape and memory.
  std::pair<TensorSpec, const void*> output(std::size_t index) const;

 private:
  template <typename Object>
  using Owned = OnnxRuntime::Owned<Object>;

  struct Bound {
    std::string name;
    Owned<ort::Value> value;
  };

  TensorSpecs specs_of(const ort::Side& side) const;
  TensorSpec spec_of(std::string name, const ort::ShapeInfo* info) const;
  Bound bound(const TensorSpec& spec, void* data) const;

  const OnnxRuntime& runtime_ = OnnxRuntime::get();
  Owned<ort::Session> session_;
  Owned<ort::MemoryInfo> memory_;
  Owned<ort::RunOptions> run_options_;
  std::vector<Bound> inputs_;
  std::vector<Bound> outputs_;
};

}  // namespace edgepipe
