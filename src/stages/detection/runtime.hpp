#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "stages/detection/ort_api.hpp"

namespace edgepipe {

/// What ONNX Runtime runs a model with, the fastest first.
enum class Provider { tensorrt, cuda, cpu };

template <>
inline constexpr std::array<std::string_view, 3> kNames<Provider>{"tensorrt", "cuda", "cpu"};

/// "TensorRT"
std::string describe(Provider provider);

/// ONNX Runtime's library.
class OnnxRuntime {
 public:
  /// Loads it when it is first asked for. Throws an `Error` that says how to get it.
  static const OnnxRuntime& get();

  const std::string& version() const { return version_; }

  /// Those that it was built with, in their order. They may lack their own libraries.
  std::vector<Provider> providers() const;

  const ort::Environment* environment() const { return environment_; }

  template <typename Signature>
  Signature* operator[](ort::Function<Signature> function) const {
    return reinterpret_cast<Signature*>(table_[function.place]);
  }

  /// Throws an `Error` with the library's message.
  template <typename Signature, typename... Values>
  void call(ort::Function<Signature> function, Values... values) const {
    check((*this)[function](values...));
  }

  template <typename Object>
  using Owned = std::unique_ptr<Object, void (*)(Object*)>;

  /// For a function that gives an object in its last parameter.
  template <typename Object, typename Signature, typename... Values>
  Owned<Object> make(ort::Release<Object> release, ort::Function<Signature> function,
                     Values... values) const {
    Object* made = nullptr;
    call(function, values..., &made);
    return {made, (*this)[release]};
  }

  /// What `give(allocator, &text)` allocates; empty if that is nothing.
  template <typename Give>
  std::string text(const Give& give) const {
    ort::Allocator* allocator = nullptr;
    call(ort::kGetAllocatorWithDefaultOptions, &allocator);
    char* given = nullptr;
    give(allocator, &given);
    if (given == nullptr) return "";
    std::string copy = given;
    call(ort::kAllocatorFree, allocator, given);
    return copy;
  }

 private:
  OnnxRuntime();
  void check(ort::Status* status) const;

  void* const* table_ = nullptr;
  std::string version_;
  ort::Environment* environment_ = nullptr;
};

}  // namespace edgepipe
