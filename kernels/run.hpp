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
struct alignas(std::gcd(Pixels* Channels, 16)) PackedRun {
  static constexpr int kBytes = Pixels * Channels;

  std::uint32_t words[kBytes / 4];

  static EDGEPIPE_HOST_DEVICE PackedRun saturated(const int (&samples)[kBytes]) {
#ifdef __CUDA_ARCH__
    PackedRun run;
    EDGEPIPE_UNROLL
    for (int i = 0; i < kBytes; i += 4)
      run.words[i / 4] =
          saturate_to_word(samples[i], samples[i + 1], samples[i + 2], samples[i + 3]);
    return run;
#else
    std::uint8_t bytes[kBytes];
    for (int i = 0; i < kBytes; ++i) bytes[i] = saturate(samples[i]);
    return read(bytes);
#endif
  }

  EDGEPIPE_HOST_DEVICE int at(int pixel, int channel = 0) const {
    const int index = pixel * Channels + channel;
    return static_cast<int>(pick_bytes(words[index / 4], 0, 0x4440 + index % 4));
  }

  /// Past the right or bottom edge, repeats the last pixel.
  static EDGEPIPE_HOST_DEVICE PackedRun load(const ConstPlane& plane, int x, int y) {
    const std::uint8_t* start = plane.row(y < plane.height ? y : plane.height - 1) + x * Channels;
    const int last = plane.width - 1 - x;
    if (last >= Pixels - 1 && movable_in_words(start)) return read(start);
    PackedRun run{};
    EDGEPIPE_UNROLL
    for (int i = 0; i < kBytes; ++i) {
      const int pixel = i / Channels < last ? i / Channels : last;
      run.words[i / 4] |= std::uint32_t{start[pixel * Channels + i % Channels]} << (i % 4 * 8);
    }
    return run;
  }

  /// Likewise from row `top` down. With one test for all, a GPU waits for them all at once.
  template <int Rows>
  static EDGEPIPE_HOST_DEVICE void load_rows(const ConstPlane& plane, int x, int top,
                                             PackedRun (&runs)[Rows]) {
    const std::uint8_t* start = plane.row(top) + x * Channels;
    if (is_whole(plane, x, top + Rows) && movable_in_words(start, plane.stride)) {
      EDGEPIPE_UNROLL
      for (int y = 0; y < Rows; ++y, start += plane.stride) runs[y] = read(start);
    } else {
      EDGEPIPE_UNROLL
      for (int y = 0; y < Rows; ++y) runs[y] = load(plane, x, top + y);
    }
  }

  /// Writes only what lies inside the plane.
  EDGEPIPE_HOST_DEVICE void store(const Plane& plane, int x, int y) const {
    if (y >= plane.height) return;
    std::uint8_t* start = plane.row(y) + x * Channels;
    const int room = (plane.width - x) * Channels;
    if (room >= kBytes && movable_in_words(start)) return write(start);
    EDGEPIPE_UNROLL
    for (int i = 0; i < kBytes; ++i) {
      if (i < room) start[i] = static_cast<std::uint8_t>(words[i / 4] >> (i % 4 * 8));
    }
  }

  /// Likewise from row `top` down.
  template <int Rows>
  static EDGEPIPE_HOST_DEVICE void store_rows(const PackedRun (&runs)[Rows], const Plane& plane,
                                              int x, int top) {
    std::uint8_t* start = plane.row(top) + x * Channels;
    if (is_whole(plane, x, top + Rows) && movable_in_words(start, plane.stride)) {
      EDGEPIPE_UNROLL
      for (int y = 0; y < Rows; ++y, start += plane.stride) runs[y].write(start);
    } else {
      EDGEPIPE_UNROLL
      for (int y = 0; y < Rows; ++y) runs[y].store(plane, x, top + y);
    }
  }

 private:
  static EDGEPIPE_HOST_DEVICE bool is_whole(const PlaneShape& plane, int x, int bottom) {
    return x + Pixels <= plane.width && bottom <= plane.height;
  }

#ifdef __CUDA_ARCH__
  static __device__ PackedRun read(const void* from) {
    return *static_cast<const PackedRun*>(from);
  }
  __device__ void write(void* to) const { *static_cast<PackedRun*>(to) = *this; }

  static __device__ bool movable_in_words(const void* address, int stride = 0) {
    return (reinterpret_cast<std::uintptr_t>(address) | stride) % alignof(PackedRun) == 0;
  }
#else
  static PackedRun read(const void* from) {
    PackedRun run;
    std::memcpy(&run, from, kBytes);
    return run;
  }
  void write(void* to) const { std::memcpy(to, this, kBytes); }

  static bool movable_in_words(const void* /*address*/, int /*stride*/ = 0) { return true; }
#endif
};

/// Four pixels, from a word of each channel.
template <int Channels>
EDGEPIPE_HOST_DEVICE PackedRun<4, Channels> interleaved(const std::uint32_t* channels) {
  if constexpr (Channels == 1) {
    return {{channels[0]}};
  } else if constexpr (Channels == 2) {
    return {{pick_bytes(channels[0], channels[1], 0x5140),
             pick_bytes(channels[0], channels[1], 0x7362)}};
  } else {
    const auto low = interleaved<2>(channels);
    const auto high = interleaved<2>(channels + 2);
    const auto pixel = [&](int i) {
      return pick_bytes(low.words[i / 2], high.words[i / 2], i % 2 == 0 ? 0x5410 : 0x7632);
    };
    return {{pixel(0), pixel(1), pixel(2), pixel(3)}};
  }
}

/// One of those words again.
template <int Channels>
EDGEPIPE_HOST_DEVICE std::uint32_t channel_of(const PackedRun<4, Channels>& run, int channel) {
  const std::uint32_t* words = run.words;
  if constexpr (Channels == 1) {
    return words[0];
  } else if constexpr (Channels == 2) {
    return pick_bytes(words[0], words[1], 0x6420 + 0x1111 * channel);
  } else {
    const int pair = 0x40 + 0x11 * channel;
    return pick_bytes(pick_bytes(words[0], words[1], pair), pick_bytes(words[2], words[3], pair),
                      0x5410);
  }
}

/// A `PackedRun`, sample by sample.
template <int Pixels, int Channels = 1>
struct Run {
  static constexpr int kBytes = Pixels * Channels;
  using Packed = PackedRun<Pixels, Channels>;

  std::uint8_t bytes[kBytes];

  EDGEPIPE_HOST_DEVICE std::uint8_t& at(int pixel, int channel = 0) {
    return bytes[pixel * Channels + channel];
  }

  EDGEPIPE_HOST_DEVICE int at(int pixel, int channel = 0) const {
    return bytes[pixel * Channels + channel];
  }

  static EDGEPIPE_HOST_DEVICE Run of(const Packed& packed) {
    Run run;
    std::memcpy(run.bytes, packed.words, kBytes);
    return run;
  }

  EDGEPIPE_HOST_DEVICE Packed packed() const {
    Packed packed;
    std::memcpy(packed.words, bytes, kBytes);
    return packed;
  }

  static EDGEPIPE_HOST_DEVICE Run load(const ConstPlane& plane, int x, int y) {
    return of(Packed::load(plane, x, y));
  }

  EDGEPIPE_HOST_DEVICE void store(const Plane& plane, int x, int y) const {
    packed().store(plane, x, y);
  }
};

}  // namespace edgepipe::kernels
