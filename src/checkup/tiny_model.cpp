#include "checkup/tiny_model.hpp"

#include <cstdint>
#include <vector>

namespace edgepipe {
namespace {

constexpr int kCell = 8;
constexpr int kBoxes = kTinyModelCells * kTinyModelCells;

// ONNX is Protocol Buffers. The numbers below are those of the fields in its onnx.proto.

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field(std::uint64_t number, std::uint64_t value) {
  return varint(number << 3) + varint(value);
}

std::string field(std::uint64_t number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

template <typename Number>
std::string constant(const std::string& name, const std::vector<int>& shape,
                     const std::vector<Number>& values) {
  std::string tensor;
  for (const int size : shape) tensor += field(1, size);
  const std::string bytes(reinterpret_cast<const char*>(values.data()),
                          values.size() * sizeof(Number));
  return field(5, tensor + field(2, std::is_same_v<Number, float> ? 1 : 7) + field(8, name) +
                      field(9, bytes));
}

std::string float_tensor(const std::string& name, const std::vector<int>& shape) {
  std::string sizes;
  for (const int size : shape) sizes += field(1, field(1, size));
  return field(1, name) + field(2, field(1, field(1, 1) + field(2, sizes)));
}

std::string layer(const std::string& type, const std::string& first, const std::string& second,
                  const std::string& result, const std::string& attributes = {}) {
  return field(1,
               field(1, first) + field(1, second) + field(2, result) + field(4, type) + attributes);
}

}  // namespace

std::string tiny_model() {
  constexpr std::size_t kSamples = std::size_t{3} * kCell * kCell;
  std::vector<float> weights(4 * kSamples);
  weights.resize(5 * kSamples, 1.F / kSamples);
  std::vector<float> places(std::size_t{4} * kBoxes, kCell);
  places.resize(std::size_t{5} * kBoxes);
  for (int box = 0; box < kBoxes; ++box) {
    const int row = box / kTinyModelCells;
    places[box] = kCell * (static_cast<float>(box % kTinyModelCells) + 0.5F);
    places[kBoxes + box] = kCell * (static_cast<float>(row) + 0.5F);
  }
  const std::string strides =
      field(5, field(1, "strides") + field(8, kCell) + field(8, kCell) + field(20, 7));
  constexpr int kSide = kCell * kTinyModelCells;
  const std::string graph = layer("Conv", "images", "weights", "means", strides) +
                            layer("Reshape", "means", "shape", "scores") +
                            layer("Add", "scores", "places", "output") + field(2, "selftest") +
                            constant("weights", {5, 3, kCell, kCell}, weights) +
                            constant<std::int64_t>("shape", {3}, {1, 5, kBoxes}) +
                            constant("places", {1, 5, kBoxes}, places) +
                            field(11, float_tensor("images", {1, 3, kSide, kSide})) +
                            field(12, float_tensor("output", {1, 5, kBoxes}));
  return field(1, 7) + field(7, graph) + field(8, field(2, 13));  // IR 7, and operator set 13.
}

}  // namespace edgepipe
