#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

/// A loop that takes a pixel or a pair as one word vectorises without shuffling its bytes.
namespace edgepipe::kernels::cpu {

template <int Bytes>
using Word = std::conditional_t<Bytes == 1, std::uint8_t,
                                std::conditional_t<Bytes == 2, std::uint16_t, std::uint32_t>>;

template <int Bytes>
std::uint32_t load_word(const std::uint8_t* row, int index) {
  Word<Bytes> word = 0;
  std::memcpy(&word, row + index * Bytes, Bytes);
  return word;
}

template <int Bytes>
void store_word(std::uint32_t value, std::uint8_t* row, int index) {
  const auto word = static_cast<Word<Bytes>>(value);
  std::memcpy(row + index * Bytes, &word, Bytes);
}

}  // namespace edgepipe::kernels::cpu
