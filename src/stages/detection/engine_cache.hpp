#pragma once

#include <filesystem>
#include <optional>

#include "stages/detection/model_file.hpp"

namespace edgepipe {

/// The folder for one of TensorRT's engines. ONNX Runtime never notices that an engine is stale, so
/// the folder's name stands for all that the engine depends on.
class EngineCache {
 public:
  enum class Verdict { unchecked, right, wrong };

  /// `setting` describes the GPU and the precision. What an unfinished build has left is removed.
  EngineCache(const ModelFile& model, const std::string& setting);

  /// Nothing if it cannot be written.
  const std::optional<std::filesystem::path>& folder() const { return folder_; }

  /// Of the comparison with the CPU.
  Verdict verdict() const;
  void set_verdict(Verdict verdict) const;

 private:
  std::optional<std::filesystem::path> folder_;
};

}  // namespace edgepipe
