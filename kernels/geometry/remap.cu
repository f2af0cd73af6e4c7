#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/geometry/cuda/footprint.cuh"
#include "kernels/geometry/remap_patches.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// A thread makes one word of each row of two cells, from shared memory. A tile that the lens
/// shrinks or turns too much for that is gathered from the plane itself.
template <int Channels>
struct TiledRemap {
  static constexpr int kCellsPerThread = 2;
  static constexpr int kRowsPerThread = kCellsPerThread * MeshNode::kSpacing;
  static constexpr int kColumns = RemapTile::kBytes / 4;
  static constexpr int kRows = RemapTile::kRows / kRowsPerThread;
  static constexpr int kPixels = 4 / Channels;
  using Slope = Remap<Channels>::Slope;

  /// With rows of 256 bytes, an address is made of the coordinates' bytes.
  using Source = Footprint<Channels, 16, 96>;

  struct Shared {
    alignas(Source::kPitch) Source::Memory source;
    FoldingMemory folding;
  };

  Remap<Channels> remap;
  Folded folded;
  int columns = mesh_nodes(remap.target.width);
  int tiles_across = divide_up(remap.target.row_samples(), RemapTile::kBytes);
  const MeshNode* all_bounds = remap.mesh + columns * mesh_nodes(remap.target.height);

  /// The left pixel's weight, 256 - f, does not fit a byte, so the weights are 248 - f, f and 8. As
  /// a constant this would cost an instruction for each pixel.
  std::uint32_t weights_at_zero = 0x0800f8;

  dim3 grid() const { return grid_over(remap.target, RemapTile::kBytes, RemapTile::kRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const MeshNode* bounds = all_bounds + 2 * (block.y * tiles_across + block.x);
    const Source footprint(pixel_of(bounds[0]), pixel_of(bounds[1]));
    const Folding folding(shared.folding, {nullptr, folded.after, folded.counts});
    const int left = block.x * kColumns * kPixels;
    const int top = (block.y * kRows + static_cast<int>(threadIdx.y)) * kRowsPerThread;
    if (footprint.fits()) {
      from_footprint(shared, footprint, left + static_cast<int>(threadIdx.x) * kPixels, top,
                     folding);
    } else {
      __syncthreads();
      from_plane(left, top, folding);
    }
    folding.finish();
  }

  __device__ __forceinline__ void from_plane(int left, int top, const Folding& folding) const {
    const int offset = static_cast<int>(threadIdx.x) * Remap<Channels>::kWidth;
    if (offset >= kColumns * kPixels || left + offset >= remap.target.width) return;
#pragma unroll 1
    for (int y = top; y < min(top + kRowsPerThread, remap.target.height); y += MeshNode::kSpacing)
      remap(left + offset, y, folding);
  }

  __device__ __forceinline__ void from_footprint(Shared& shared, const Source& footprint,
                                                 unsigned x, unsigned top,
                                                 const Folding& folding) const {
    footprint.template start_loading<kColumns * kRows>(remap.sampler.source, remap.sampler.border,
                                                       shared.source);
    ColumnWriter<std::uint32_t> writer(remap.target, x * Channels, top, folding);
    const MeshNode* upper =
        remap.mesh +
        (writer.wants(0) ? top / MeshNode::kSpacing * columns + x / MeshNode::kSpacing : 0);
    const MeshNode* middle = upper + columns;
    const MeshNode* lower = writer.wants(MeshNode::kSpacing) ? middle + columns : middle;
    const MeshNode nodes[] = {upper[0], upper[1], middle[0], middle[1], lower[0], lower[1]};
    const int first_row = static_cast<int>(shared_address(shared.source) / Source::kPitch);
    const int2 origin{footprint.origin().x, footprint.origin().y - first_row};
    Source::finish_loading();

#pragma unroll
    for (int cell = 0; cell < kCellsPerThread; ++cell) {
      if (!writer.wants(cell * MeshNode::kSpacing)) return;
      const MeshNode* at = nodes + 2 * cell;
      const int first = static_cast<int>(x % MeshNode::kSpacing);
      Slope xs = rebased({at[0].x, at[1].x, at[2].x, at[3].x, first}, origin.x);
      Slope ys = rebased({at[0].y, at[1].y, at[2].y, at[3].y, first}, origin.y);
      std::uint32_t words[MeshNode::kSpacing];
#pragma unroll
      for (std::uint32_t& word : words) {
        word = sample_word(xs, ys);
        xs.next_row();
        ys.next_row();
      }
      writer.write_all(words, cell * MeshNode::kSpacing);
    }
  }

  /// As `Slope` rounds it.
  static __device__ __forceinline__ int2 pixel_of(MeshNode node) {
    return {(node.x + 4) >> 8, (node.y + 4) >> 8};
  }

  /// Makes a position's upper half its pixel in shared memory, and its second byte the fraction.
  static __device__ __forceinline__ Slope rebased(Slope slope, int origin) {
    constexpr int kPixel = 32 << Slope::kBits;
    constexpr int kFactor = 0x10000 / kPixel;
    slope.twist = opaque(slope.twist * kFactor);
    slope.across = opaque(slope.across * kFactor);
    slope.down = opaque(slope.down * kFactor);
    slope.start = opaque((slope.start - origin * kPixel) * kFactor);
    return slope;
  }

  __device__ __forceinline__ std::uint32_t sample_word(const Slope& xs, const Slope& ys) const {
    std::uint32_t sums[4];
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      const std::uint32_t x = xs.start + xs.across * i;
      const std::uint32_t y = ys.start + ys.across * i;
      std::uint32_t address = __byte_perm(x, y, 0x3762);
      if constexpr (Channels > 1) address = __dp4a(x, (Channels - 1U) << 16, address);
      const auto* at = at_shared_address<const std::uint8_t>(address);
      // Out of 256 across and 65536 down, so that each result is the top byte of its sum.
      const std::uint32_t across = (__byte_perm(x, 0, 0x4411) & 0xf8f8) ^ weights_at_zero;
      const std::uint32_t down = y & 0xf800;
#pragma unroll
      for (int c = 0; c < Channels; ++c) {
        const std::uint32_t above = __dp4a(across, left_right_left(at, c), 0x80U);
        const std::uint32_t below = __dp4a(across, left_right_left(at + Source::kPitch, c), 0x80U);
        sums[i * Channels + c] = above * 0x10000 + (below - above) * down;
      }
    }
    return bytes_at<3>(sums[0], sums[1], sums[2], sums[3]);
  }

  /// One channel of a pixel, of the next, and of the first again.
  static __device__ __forceinline__ std::uint32_t left_right_left(const std::uint8_t* at,
                                                                  int channel) {
    using Pixel =
        std::conditional_t<Channels == 1, std::uint8_t,
                           std::conditional_t<Channels == 2, std::uint16_t, std::uint32_t>>;
    const auto* pixels = reinterpret_cast<const Pixel*>(at);
    return __byte_perm(pixels[0], pixels[1], 0x040 + 0x111 * channel);
  }
};

}  // namespace

void remap(const Stream& stream, const PlaneJobs& jobs,
           const PerPlane<Mapping<const MeshNode*>>& meshes) {
  launch_on_planes(stream, jobs, [&](const PlaneJob& job, auto channels) {
    return TiledRemap<decltype(channels)::value>{{job.source, job.target, meshes.of(channels)},
                                                 job.folded};
  });
}

void warp(const Stream& stream, const PlaneJobs& jobs,
          const PerPlane<Mapping<Homography>>& homographies) {
  cuda::patch_planes<Warp>(stream, jobs, homographies);
}

}  // namespace edgepipe::kernels::cuda
