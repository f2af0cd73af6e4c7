#pragma once

#include <cstdint>
#include <cstring>
#include <numeric>

#include "base/plane.hpp"
#include "kernels/pixel.hpp"

namespace edgepipe::kernels {

/// Adjacent pixels of one row, which a GPU thread holds in registers and moves in whole words.
/// Only the end of a row, or an unaligned plane, goes byte by byte.
template <int Pixels, int Channels = 1>
struct Run {
  static constexpr int kBytes = Pixels * Channels;
  static constexpr int kWordBytes = std::gcd(kBytes, 16);

  std::uint8_t bytes[kBytes];

  EDGEPIPE_HOST_DEVICE std::uint8_t& at(int pixel, int channel = 0) {
    return bytes[pixel * Channels + channel];
  }

  EDGEPIPE_HOST_DEVICE int at(int pixel, int channel = 0) const {
    return bytes[pixel * Channels + channel];
  }

  /// Past the right or bottom edge, repeats the last pixel.
  static EDGEPIPE_HOST_DEVICE Run load(const ConstPlane& plane, int x, int y) {
    const std::uint8_t* start = plane.row(y < plane.height ? y : plane.height - 1) + x * Channels;
    const int last = plane.width - 1 - x;
    Words words;
    if (last >= Pixels - 1 && movable_in_words(start)) {
      words = Words::read(start);
    } else {
      words = {};
      EDGEPIPE_UNROLL
      for (int i = 0; i < kBytes; ++i) {
        const int pixel = i / Channels < last ? i / Channels : last;
        words.word[i / 4] |= std::uint32_t{start[pixel * Channels + i % Channels]} << (i % 4 * 8);
      }
    }
    Run run;
    std::memcpy(run.bytes, &words, kBytes);
    return run;
  }

  /// Writes only what lies inside the plane.
  EDGEPIPE_HOST_DEVICE void store(const Plane& plane, int x, int y) const {
    Words words;
    std::memcpy(&words, bytes, kBytes);
    store_words(words, plane, x, y);
  }

  static EDGEPIPE_HOST_DEVICE Run saturated(const int (&samples)[kBytes]) {
    Run run;
#ifdef __CUDA_ARCH__
    Words words;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kBytes; i += 4) {
      words.word[i / 4] =
          saturate_to_word(samples[i], samples[i + 1], samples[i + 2], samples[i + 3]);
    }
    std::memcpy(run.bytes, &words, kBytes);
#else
    for (int i = 0; i < kBytes; ++i) run.bytes[i] = saturate(samples[i]);
#endif
    return run;
  }

 private:
  struct alignas(kWordBytes) Words {
    std::uint32_t word[kBytes / 4];

#ifdef __CUDA_ARCH__
    static __device__ Words read(const void* from) { return *static_cast<const Words*>(from); }
    __device__ void write(void* to) const { *static_cast<Words*>(to) = *this; }
#else
    static Words read(const void* from) {
      Words words;
      std::memcpy(&words, from, kBytes);
      return words;
    }
    void write(void* to) const { std::memcpy(to, this, kBytes); }
#endif
  };

  static EDGEPIPE_HOST_DEVICE void store_words(const Words& words, const Plane& plane, int x,
                                               int y) {
    if (y >= plane.height) return;
    std::uint8_t* start = plane.row(y) + x * Channels;
    const int room = (plane.width - x) * Channels;
    if (room >= kBytes && movable_in_words(start)) return words.write(start);
    EDGEPIPE_UNROLL
    for (int i = 0; i < kBytes; ++i) {
      if (i < room) start[i] = static_cast<std::uint8_t>(words.word[i / 4] >> (i % 4 * 8));
    }
  }

  static EDGEPIPE_HOST_DEVICE bool movable_in_words([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    return reinterpret_cast<std::uintptr_t>(address) % kWordBytes == 0;
#else
    return true;
#endif
  }
};

}  // namespace edgepipe::kernels
