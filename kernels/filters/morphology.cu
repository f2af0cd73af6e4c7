// OpenCV leaves out what lies past the border. A mirrored pixel is in the window anyway, so the
// tile's border changes nothing.

#include "kernels/cuda/ordering.cuh"
#include "kernels/cuda/stencil.cuh"
#include "kernels/filters/morphology.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kWords = kChunkBytes / 2;

template <int Size, Extreme Wanted>
struct OverSquare {
  static constexpr int kSize = Size;
  static constexpr int kPatchRows = 8;
};

template <Extreme Wanted>
__device__ __forceinline__ std::uint32_t pick(std::uint32_t a, std::uint32_t b) {
  return Wanted == Extreme::lowest ? lower(a, b) : higher(a, b);
}

/// Of `Size` values from `first` on. Those in pairs from an odd index on are shared with the next.
template <int Size, Extreme Wanted, typename Get>
__device__ __forceinline__ std::uint32_t extreme_of(const Get& get, int first) {
  const int odd = first | 1;
  std::uint32_t shared = pick<Wanted>(get(odd), get(odd + 1));
#pragma unroll
  for (int i = 2; i < Size - 1; i += 2)
    shared = pick<Wanted>(shared, pick<Wanted>(get(odd + i), get(odd + i + 1)));
  return pick<Wanted>(shared, get(first == odd ? first + Size - 1 : first));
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

/// Any element, as a union of rectangles from the widest to the tallest.
template <Extreme Wanted>
struct OverShape {
  static constexpr int kSize = kMaxElementSize;
  static constexpr int kPatchRows = 8;

  explicit OverShape(const Element& element) {
    for (int y = element.size() / 2; y < element.size(); ++y) {
      for (int reach = 0; reach <= element.reaches[y]; ++reach) ++heights[reach];
    }
  }

  int heights[kSize / 2 + 1] = {};  ///< How many rows go that far, from the centre down.
};

template <Extreme Wanted, int Size, int Channels, int Rows>
__device__ __forceinline__ uint4 make_row(const OverShape<Wanted>& shape,
                                          const Tile<Size, Channels, Rows>& tile, int top) {
  constexpr int kHalo = Size / 2 * Channels;
  constexpr std::uint32_t kNeutral = Wanted == Extreme::lowest ? 0x00ff00ff : 0;
  std::uint32_t columns[kWords + 2 * kHalo];
  std::uint32_t words[kWords];
#pragma unroll
  for (std::uint32_t& word : columns) word = kNeutral;
#pragma unroll
  for (std::uint32_t& word : words) word = kNeutral;
  int taken = 0;  // Rows, from the centre outwards on both sides in turn.
#pragma unroll
  for (int reach = kHalo; reach >= 0; reach -= Channels) {
    const int rows = 2 * shape.heights[reach / Channels] - 1;
    if (rows < 0) continue;
#pragma unroll 1
    for (; taken < rows; ++taken) {
      const auto row = tile.byte_row(top + Size / 2 + (taken % 2 == 0 ? taken : -1 - taken) / 2);
#pragma unroll
      for (int x = kHalo - reach; x < kHalo + kWords + reach; ++x)
        columns[x] = pick<Wanted>(columns[x], row.halves(x));
    }
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      words[i] = pick<Wanted>(words[i],
                              pick<Wanted>(columns[kHalo + i - reach], columns[kHalo + i + reach]));
    }
  }
  return chunk_of_halves(words);
}

template <Extreme Wanted, int Size, int Channels, int Rows>
__device__ __forceinline__ void make_patch(const OverShape<Wanted>& shape,
                                           const Tile<Size, Channels, Rows>& tile, int first_row,
                                           PatchWriter& writer) {
#pragma unroll 1
  for (int y = 0; y < OverShape<Wanted>::kPatchRows && writer.wants(y); ++y)
    writer.write(make_row(shape, tile, first_row + y));
}

template <Extreme Wanted>
void launch_extreme(const Stream& stream, const PlaneJob& job, const Element& element) {
  const int size = element.size();
  const bool is_square = element.reaches.front() == size / 2;
  if (job.source.channels == 4) return launch_stencil<4>(stream, job, OverShape<Wanted>(element));
  if (is_square && size == 3) return launch_stencil<1>(stream, job, OverSquare<3, Wanted>{});
  if (is_square && size == 5) return launch_stencil<1>(stream, job, OverSquare<5, Wanted>{});
  launch_stencil<1>(stream, job, OverShape<Wanted>(element));
}

}  // namespace

void extreme(const Stream& stream, const PlaneJobs& jobs, const Element& element, Extreme wanted) {
  if (wanted == Extreme::lowest) return launch_extreme<Extreme::lowest>(stream, jobs.main, element);
  launch_extreme<Extreme::highest>(stream, jobs.main, element);
}

}  // namespace edgepipe::kernels::cuda
