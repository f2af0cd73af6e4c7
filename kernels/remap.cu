#include "kernels/cuda/column_writer.cuh"
#include "kernels/cuda/footprint.cuh"
#include "kernels/cuda/for_each_patch.cuh"
#include "kernels/remap_patches.hpp"

namespace edgepipe::kernels::cuda {
namespace {

/// A thread makes one word of each row of a cell, from shared memory. A tile that the lens shrinks
/// or turns too much for that is gathered from the plane itself.
template <int Channels>
struct TiledRemap {
  static constexpr int kColumns = RemapTile::kBytes / 4;
  static constexpr int kRows = RemapTile::kRows / MeshNode::kSpacing;
  static constexpr int kPixels = 4 / Channels;
  using Slope = typename Remap<Channels>::Slope;

  /// With rows of 256 bytes, an address is one byte from each coordinate.
  using Source = Footprint<Channels, 16, 96>;

  struct Shared {
    typename Source::Memory source;
    FoldingMemory folding;
  };

  Remap<Channels> remap;
  Folded folded;

  dim3 grid() const { return grid_over(remap.target, RemapTile::kBytes, RemapTile::kRows); }

  __device__ __forceinline__ void operator()(Shared& shared, int2 block) const {
    const Plane& target = remap.target;
    const MeshNode* bounds =
        remap.mesh + mesh_nodes(target.width) * mesh_nodes(target.height) +
        2 * (block.y * divide_up(target.row_samples(), RemapTile::kBytes) + block.x);
    const Source footprint(pixel_of(bounds[0]), pixel_of(bounds[1]));
    const Folding folding(shared.folding, {nullptr, folded.after, folded.counts});
    const int left = block.x * kColumns * kPixels;
    const int top = (block.y * kRows + static_cast<int>(threadIdx.y)) * MeshNode::kSpacing;
    if (footprint.fits()) {
      from_footprint(shared, footprint, left + static_cast<int>(threadIdx.x) * kPixels, top,
                     folding);
    } else {
      __syncthreads();
      const int offset = static_cast<int>(threadIdx.x) * Remap<Channels>::kWidth;
      if (offset < kColumns * kPixels && left + offset < target.width && top < target.height)
        remap(left + offset, top, folding);
    }
    folding.finish();
  }

  __device__ __forceinline__ void from_footprint(Shared& shared, const Source& footprint, int x,
                                                 int top, const Folding& folding) const {
    footprint.template start_loading<kColumns * kRows>(remap.sampler.source, remap.sampler.border,
                                                       shared.source);
    ColumnWriter<std::uint32_t> writer(remap.target, x * Channels, top, folding);
    const int columns = mesh_nodes(remap.target.width);
    const MeshNode* upper =
        remap.mesh +
        (writer.wants(0) ? top / MeshNode::kSpacing * columns + x / MeshNode::kSpacing : 0);
    const auto node = [&, origin = footprint.origin()](int index) {
      return MeshNode{upper[index].x - origin.x * MeshNode::kPixel,
                      upper[index].y - origin.y * MeshNode::kPixel};
    };
    const MeshNode nodes[] = {node(0), node(1), node(columns), node(columns + 1)};
    const int first = x % MeshNode::kSpacing;
    Slope xs = in_bytes({nodes[0].x, nodes[1].x, nodes[2].x, nodes[3].x, first}, Channels);
    Slope ys = in_bytes({nodes[0].y, nodes[1].y, nodes[2].y, nodes[3].y, first}, 1);
    Source::finish_loading();
    if (!writer.wants(0)) return;

    std::uint32_t words[MeshNode::kSpacing];
#pragma unroll
    for (std::uint32_t& word : words) {
      word = sample_word(reinterpret_cast<const std::uint8_t*>(shared.source), xs, ys);
      xs.next_row();
      ys.next_row();
    }
    writer.write_all(words);
  }

  /// As `Slope` rounds it.
  static __device__ __forceinline__ int2 pixel_of(MeshNode node) {
    return {(node.x + 4) >> 8, (node.y + 4) >> 8};
  }

  /// Scales it so that the third byte of a position is an offset in the footprint.
  static __device__ __forceinline__ Slope in_bytes(Slope slope, int bytes_in_pixel) {
    const int factor = (1 << (16 - 5 - Slope::kBits)) * bytes_in_pixel;
    slope.twist *= factor;
    slope.across *= factor;
    slope.down *= factor;
    slope.start *= factor;
    return slope;
  }

  static __device__ __forceinline__ std::uint32_t sample_word(const std::uint8_t* source,
                                                              const Slope& xs, const Slope& ys) {
    std::uint32_t sums[4];
#pragma unroll
    for (int i = 0; i < kPixels; ++i) {
      const std::uint32_t x = xs.start + xs.across * i;
      const std::uint32_t y = ys.start + ys.across * i;
      const std::uint8_t* at = source + (__byte_perm(x, y, 0x7762) & ~(Channels - 1U));
      // Out of 256 across and 65536 down, so that each result is the top byte of its sum.
      const std::uint32_t across = 256 + 0xffff * (x / (256 * Channels) & 0xf8);
      const std::uint32_t down = y & 0xf800;
#pragma unroll
      for (int c = 0; c < Channels; ++c) {
        const std::uint32_t above = __dp2a_lo(across, pair_at(at, c), 0U);
        const std::uint32_t below = __dp2a_lo(across, pair_at(at + Source::kPitch, c), 0U);
        sums[i * Channels + c] = above * 0x10000 + 0x800000 + (below - above) * down;
      }
    }
    return __byte_perm(__byte_perm(sums[0], sums[1], 0x73), __byte_perm(sums[2], sums[3], 0x73),
                       0x5410);
  }

  /// One channel of a pixel and of the next, in the two low bytes.
  static __device__ __forceinline__ std::uint32_t pair_at(const std::uint8_t* at, int channel) {
    using Pixel =
        std::conditional_t<Channels == 1, std::uint8_t,
                           std::conditional_t<Channels == 2, std::uint16_t, std::uint32_t>>;
    const auto* pixels = reinterpret_cast<const Pixel*>(at);
    return __byte_perm(pixels[0], pixels[1], 0x40 + 0x11 * channel);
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

template void patch_planes<Warp>(const Stream&, const PlaneJobs&,
                                 const PerPlane<Mapping<Homography>>&);

}  // namespace edgepipe::kernels::cuda
