// OpenCV leaves out what lies past the border. A mirrored pixel is in the window anyway, so the
// tile's border changes nothing.

#include <algorithm>

#include "kernels/cuda/ordering.cuh"
#include "kernels/cuda/stencil.cuh"
#include "kernels/morphology.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kWords = kChunkBytes / 2;

template <int Size, Extreme Wanted>
struct OverSquare {
  static constexpr int kSize = Size;
  static constexpr int kPatchRows = 8;
};

/// Of `Size` values from `first` on. Those in pairs from an odd index on are shared with the next.
template <int Size, Extreme Wanted, typename Get>
__device__ __forceinline__ std::uint32_t extreme_of(const Get& get, int first) {
  const auto pick = [](std::uint32_t a, std::uint32_t b) {
    return Wanted == Extreme::lowest ? lower(a, b) : higher(a, b);
  };
  const int odd = first | 1;
  std::uint32_t shared = pick(get(odd), get(odd + 1));
#pragma unroll
  for (int i = 2; i < Size - 1; i += 2) shared = pick(shared, pick(get(odd + i), get(odd + i + 1)));
  return pick(shared, get(first == odd ? first + Size - 1 : first));
}

template <Extreme Wanted, int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(const OverSquare<Size, Wanted>& /*filter*/,
                                           const Tile<Size, Channels, Rows>& tile, int first_row,
                                           PatchWriter& writer) {
  constexpr int kInputRows = OverSquare<Size, Wanted>::kPatchRows + Size - 1;
  std::uint32_t across[kInputRows][kWords];
#pragma unroll
  for (int y = 0; y < kInputRows; ++y) {
    const auto row = tile.byte_row(first_row + y);
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      const auto sample = [&](int x) { return row.halves(x * Channels + i % Channels); };
      across[y][i] = extreme_of<Size, Wanted>(sample, i / Channels);
    }
    const int top = y - (Size - 1);
    if (top < 0) continue;
    if (!writer.wants(top)) return;
    std::uint32_t words[kWords];
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      words[i] = extreme_of<Size, Wanted>([&](int at) { return across[at][i]; }, top);
    }
    writer.write(chunk_of_halves(words));
  }
}

/// Any element. The lowest sample is the highest of the inverted picture.
template <int Size>
struct OverShape {
  static constexpr int kSize = Size;
  static constexpr int kPatchRows = 4;

  OverShape(const Element& element, Extreme wanted)
      : rows(element.size()), inversion(wanted == Extreme::lowest ? 0x00ff00ff : 0) {
    std::ranges::copy(element.reaches, reaches);
  }

  int rows;
  std::uint32_t inversion;
  int reaches[Size] = {};
};

template <int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(const OverShape<Size>& shape,
                                           const Tile<Size, Channels, Rows>& tile, int first_row,
                                           PatchWriter& writer) {
#pragma unroll 1
  for (int y = 0; y < OverShape<Size>::kPatchRows && writer.wants(y); ++y) {
    std::uint32_t words[kWords] = {};
#pragma unroll 1
    for (int tap_row = 0; tap_row < shape.rows; ++tap_row) {
      const auto row = tile.byte_row(first_row + y + (Size - shape.rows) / 2 + tap_row);
#pragma unroll
      for (int reach = 0; reach <= Size / 2; ++reach) {
        if (reach > shape.reaches[tap_row]) break;
#pragma unroll
        for (int i = 0; i < kWords; ++i) {
          const auto sample = [&](int dx) {
            return row.halves(i + (Size / 2 + dx) * Channels) ^ shape.inversion;
          };
          words[i] = higher(words[i], higher(sample(-reach), sample(reach)));
        }
      }
    }
#pragma unroll
    for (std::uint32_t& word : words) word ^= shape.inversion;
    writer.write(chunk_of_halves(words));
  }
}

template <int Size>
using Erosion = OverSquare<Size, Extreme::lowest>;
template <int Size>
using Dilation = OverSquare<Size, Extreme::highest>;

}  // namespace

void extreme(const Stream& stream, const PlaneJobs& jobs, const Element& element, Extreme wanted) {
  const int size = element.size();
  const bool is_small_square = (size == 3 || size == 5) && element.reaches.front() == size / 2;
  if (jobs.main.source.channels == 4) {
    launch_stencil<4>(stream, jobs.main, OverShape<kMaxElementSize>(element, wanted));
  } else if (!is_small_square) {
    launch_stencil<1>(stream, jobs.main, OverShape<kMaxElementSize>(element, wanted));
  } else {
    with_constant<3, 5>(size, [&](auto built) {
      constexpr int kSize = decltype(built)::value;
      if (wanted == Extreme::lowest) return launch_stencil<1>(stream, jobs.main, Erosion<kSize>{});
      launch_stencil<1>(stream, jobs.main, Dilation<kSize>{});
    });
  }
}

}  // namespace edgepipe::kernels::cuda
