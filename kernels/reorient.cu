#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/reorient.hpp"
#include "kernels/run.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// A thread turns a square in its registers.
template <int Channels, bool Transposes>
struct Reorient {
  static constexpr int kWidth = Channels == 4 ? 4 : 8;
  static constexpr int kHeight = kWidth;
  using Row = Run<kWidth, Channels>;

  ConstPlane source;
  Plane target;
  Orientation orientation;

  /// Or nvcc would keep each byte in a register of its own.
  struct PackedRow {
    std::uint32_t words[Row::kBytes / 4];

    PackedRow() = default;
    __device__ __forceinline__ PackedRow(const Row& row) {
      std::memcpy(words, row.bytes, Row::kBytes);
#pragma unroll
      for (std::uint32_t& word : words) word = opaque(word);
    }

    __device__ __forceinline__ Row unpacked() const {
      Row row;
      std::memcpy(row.bytes, words, Row::kBytes);
      return row;
    }
  };

  /// From the mirrored source. What lies past its edges is never stored.
  __device__ __forceinline__ PackedRow load(int x, int y) const {
    const int row = orientation.mirrors_y ? larger(source.height - 1 - y, 0) : y;
    if (!orientation.mirrors_x) return Row::load(source, x, row);
    const int start = source.width - x - kWidth;
    Row mirrored;
    if (start >= 0) {
      const Row forward = Row::load(source, start, row);
#pragma unroll
      for (int i = 0; i < Row::kBytes; ++i)
        mirrored.bytes[i] = forward.bytes[(kWidth - 1 - i / Channels) * Channels + i % Channels];
      return mirrored;
    }
    const std::uint8_t* samples = source.row(smaller(row, source.height - 1));
#pragma unroll
    for (int i = 0; i < Row::kBytes; ++i) {
      mirrored.bytes[i] =
          samples[larger(start + kWidth - 1 - i / Channels, 0) * Channels + i % Channels];
    }
    return mirrored;
  }

  template <typename Writer>
  __device__ __forceinline__ void operator()(int x, int y, const Writer& writer) const {
    if constexpr (Transposes) {
      PackedRow columns[kWidth];
#pragma unroll
      for (int i = 0; i < kWidth; ++i) columns[i] = load(y, x + i);
#pragma unroll
      for (int row = 0; row < kHeight; ++row) {
        Row out;
#pragma unroll
        for (int i = 0; i < Row::kBytes; ++i)
          out.bytes[i] = columns[i / Channels].unpacked().at(row, i % Channels);
        writer.store(out, target, x, y + row);
      }
    } else {
      for (int row = y; row < y + kHeight; ++row)
        writer.store(load(x, row).unpacked(), target, x, row);
    }
  }
};

template <int Channels>
using Mirror = Reorient<Channels, false>;
template <int Channels>
using Turn = Reorient<Channels, true>;

}  // namespace

void reorient(const Stream& stream, const PlaneJobs& jobs, Orientation orientation) {
  const PerPlane<Orientation> both{orientation, orientation};
  if (orientation.transposes) return cuda::patch_planes<Turn>(stream, jobs, both);
  cuda::patch_planes<Mirror>(stream, jobs, both);
}

}  // namespace edgepipe::kernels::cuda
