#include "stages/detection/tensors.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/composition/copy.hpp"

namespace edgepipe {
namespace {

std::vector<Memory> allocate_each(const TensorSpecs& specs, Device& device, MemoryKind kind) {
  std::vector<Memory> all;
  all.reserve(specs.size());
  for (const TensorSpec& spec : specs) all.push_back(device.allocate(spec.bytes(), kind));
  return all;
}

void copy_each(const TensorSpecs& specs, const std::vector<Memory>& from,
               const std::vector<Memory>& to, const kernels::Stream& stream) {
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const PlaneShape shape{static_cast<int>(specs[i].element_bytes()),
                           static_cast<int>(specs[i].count())};
    kernels::copy(stream, {shape, from[i].get(), shape.width}, {shape, to[i].get(), shape.width});
  }
}

}  // namespace

Tensors::Tensors(const ModelFile& model, const ModelFormat& format, Device& device, MemoryKind kind)
    : model_(model),
      format_(format),
      inputs_(allocate_each(model.inputs, device, kind)),
      outputs_(allocate_each(format.outputs, device, kind)),
      decoding_(format.decoding) {
  for (kernels::Head& head : decoding_.heads) {
    for (kernels::Columns* part : {&head.boxes, &head.scores, &head.objectness, &head.labels}) {
      if (part->exist()) part->data = outputs_[part->output].get();
    }
  }
}

void Tensors::bind_to(Session& session) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    session.bind_input(model_.inputs[i], inputs_[i].get());
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    session.bind_output(format_.outputs[i], outputs_[i].get());
}

void Tensors::fill_inputs(int seed) const {
  for (std::size_t i = 1; i < inputs_.size(); ++i)
    std::ranges::copy(model_.contents_of(model_.inputs[i]), inputs_[i].get());
  constexpr int kSide = 24;  // Scaled up, its pixels are blots of an object's size.
  std::array<std::uint8_t, std::size_t{4} * kSide * kSide> pixels{};
  for (auto state = static_cast<std::uint32_t>(seed); std::uint8_t& sample : pixels) {
    state = state * 1664525U + 1013904223U;
    sample = static_cast<std::uint8_t>(state >> 24);
  }
  kernels::make_tensor({}, {{{kSide, kSide, 4}, pixels.data(), 4 * kSide}},
                       {0, 0, model_.width(), model_.height()}, format_.input, picture());
}

void Tensors::copy_inputs_from(const Tensors& other, const kernels::Stream& stream) const {
  copy_each(model_.inputs, other.inputs_, inputs_, stream);
}

void Tensors::copy_outputs_from(const Tensors& other, const kernels::Stream& stream) const {
  copy_each(format_.outputs, other.outputs_, outputs_, stream);
}

Tensors::Summary Tensors::summary() const {
  Summary lists;
  for (const kernels::Head& head : decoding_.heads) {
    for (const auto& [part, columns] :
         {std::pair{head.boxes, 4}, {head.scores, decoding_.classes}, {head.objectness, 1}}) {
      if (!part.exist()) continue;
      std::vector<float>& list = lists.emplace_back();
      for (int i = 0; i < head.rows * columns; ++i) {
        const float number = part.at(i / columns, i % columns);
        list.push_back(std::isfinite(number) ? number : -1e30F);  // NaN cannot be sorted.
      }
      std::ranges::sort(list);
    }
  }
  return lists;
}

bool agree(const Tensors::Summary& given, const Tensors::Summary& expected) {
  return std::ranges::equal(given, expected, [](const auto& list, const auto& right) {
    const float tolerance = 0.02F + 0.05F * std::max(-right.front(), right.back());
    return std::ranges::equal(list, right,
                              [&](float a, float b) { return std::abs(a - b) <= tolerance; });
  });
}

}  // namespace edgepipe
