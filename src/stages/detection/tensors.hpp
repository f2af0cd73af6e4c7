#pragma once

#include "device/device.hpp"
#include "stages/detection/layouts.hpp"

namespace edgepipe {

/// The memory for a model's inputs, and for the outputs that its layout reads.
class Tensors {
 public:
  /// The model and its format must outlive it.
  Tensors(const ModelFile& model, const ModelFormat& format, Device& device, MemoryKind kind);

  void* picture() const { return inputs_.front().get(); }

  /// The format's, for this memory.
  const kernels::Decoding& decoding() const { return decoding_; }

  void bind_to(Session& session) const;

  /// For shared memory: fills the inputs, with a made-up picture that differs by `seed`.
  void fill_inputs(int seed) const;

  void copy_inputs_from(const Tensors& other, const kernels::Stream& stream) const;
  void copy_outputs_from(const Tensors& other, const kernels::Stream& stream) const;

  /// For shared memory: the boxes' numbers, and those of each kind of score. Each list is sorted,
  /// since some models give their rows in the order of their scores.
  using Summary = std::vector<std::vector<float>>;
  Summary summary() const;

 private:
  const ModelFile& model_;
  const ModelFormat& format_;
  std::vector<Memory> inputs_;
  std::vector<Memory> outputs_;
  kernels::Decoding decoding_;
};

/// Whether they are as near as a lower precision leaves them.
bool agree(const Tensors::Summary& given, const Tensors::Summary& expected);

}  // namespace edgepipe
