#include "kernels/geometry/cpu/remap.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/vectorised.hpp"
#include "kernels/geometry/remap_patches.hpp"

namespace edgepipe::kernels::cpu {
namespace {

/// The target is made in tiles this wide, so that a turned source stays in the cache.
constexpr int kRunPixels = 64;

/// Where a run of pixels comes from, in 32nds of a pixel.
struct Positions {
  int xs[kRunPixels];
  int ys[kRunPixels];
};

/// Fetching has a loop to itself, so that the others vectorise.
template <int Channels>
void sample_inside(const ConstPlane& source, const Positions& from, int pixels,
                   std::uint8_t* __restrict run) {
  unsigned offsets[kRunPixels];
  for (int i = 0; i < pixels; ++i)
    offsets[i] = (from.ys[i] >> 5) * source.stride + (from.xs[i] >> 5) * Channels;
  std::uint8_t upper[kRunPixels][2 * Channels];
  std::uint8_t lower[kRunPixels][2 * Channels];
  for (int i = 0; i < pixels; ++i) {
    std::memcpy(upper[i], source.data + offsets[i], sizeof upper[i]);
    std::memcpy(lower[i], source.row(1) + offsets[i], sizeof lower[i]);
  }
  for (int i = 0; i < pixels; ++i) {
    for (int c = 0; c < Channels; ++c) {
      run[i * Channels + c] = Sampler<Channels>::weigh(
          upper[i][c] + lower[i][c] * 0x10000U,
          upper[i][Channels + c] + lower[i][Channels + c] * 0x10000U, from.xs[i], from.ys[i]);
    }
  }
}

template <int Channels>
void sample(Sampler<Channels> sampler, const Positions& from, int pixels, std::uint8_t* run) {
  int left = INT32_MAX;
  int right = INT32_MIN;
  int top = INT32_MAX;
  int bottom = INT32_MIN;
  for (int i = 0; i < pixels; ++i) {
    left = smaller(left, from.xs[i]);
    right = larger(right, from.xs[i]);
    top = smaller(top, from.ys[i]);
    bottom = larger(bottom, from.ys[i]);
  }
  const ConstPlane& source = sampler.source;
  if (sampler.is_inside(left, top) && sampler.is_inside(right, bottom))
    return sample_inside<Channels>(source, from, pixels, run);
  if (right < -32 || bottom < -32 || left >= 32 * source.width || top >= 32 * source.height) {
    for (int i = 0; i < pixels; ++i)
      std::memcpy(run + i * Channels, sampler.border.channels, Channels);
    return;
  }
  for (int i = 0; i < pixels; ++i) sampler.anywhere(from.xs[i], from.ys[i], run + i * Channels);
}

constexpr int kBandRows = MeshNode::kSpacing;
using Band = Positions[kBandRows];

/// `locate(x, y, band)` gives the positions of the runs that begin there and in the rows below.
template <typename Locate>
void sample_plane(const ConstPlane& source, const Plane& target, Samples border,
                  const Locate& locate) {
  with_channels(target.channels, [&](auto channels) {
    constexpr int kChannels = decltype(channels)::value;
    const auto strip = [&](int begin, int end) {
      for (int top = begin * kBandRows; top < end * kBandRows; top += kBandRows) {
        for (int x = 0; x < target.width; x += kRunPixels) {
          Band band;
          locate(x, top, band);
          for (int y = top; y < smaller(top + kBandRows, target.height); ++y) {
            sample<kChannels>({source, border}, band[y - top],
                              smaller(kRunPixels, target.width - x), target.row(y) + x * kChannels);
          }
        }
      }
    };
    vectorised_rows(divide_up(target.height, kBandRows), strip, kStripRows / kBandRows);
  });
}

void locate_in_cell(const MeshNode* upper, const MeshNode* lower, int first, Band& band) {
  MeshNode nodes[] = {upper[0], upper[1], lower[0], lower[1]};
  move_out_if_nowhere(nodes);
  Remap<1>::Slope xs(nodes[0].x, nodes[1].x, nodes[2].x, nodes[3].x, 0);
  Remap<1>::Slope ys(nodes[0].y, nodes[1].y, nodes[2].y, nodes[3].y, 0);
  for (Positions& row : band) {
#pragma GCC unroll 1
    for (int i = 0; i < MeshNode::kSpacing; ++i) {
      row.xs[first + i] = xs.at(i);
      row.ys[first + i] = ys.at(i);
    }
    xs.next_row();
    ys.next_row();
  }
}

void locate_in_row(Warp<1> warp, int x, int y, Positions& positions) {
  for (int i = 0; i < kRunPixels; ++i) {
    const auto from = warp.source_of(static_cast<float>(x + i), static_cast<float>(y));
    positions.xs[i] = from.x;
    positions.ys[i] = from.y;
  }
}

}  // namespace

void remap(const ConstPlane& source, const Plane& target, const Mapping<const MeshNode*>& mapping) {
  const int columns = mesh_nodes(target.width);
  sample_plane(source, target, mapping.border, [&](int x, int top, Band& band) {
    for (int i = 0; i < smaller(kRunPixels, target.width - x); i += MeshNode::kSpacing) {
      const MeshNode* upper =
          mapping.map + top / kBandRows * columns + (x + i) / MeshNode::kSpacing;
      locate_in_cell(upper, upper + columns, i, band);
    }
  });
}

void warp(const ConstPlane& source, const Plane& target, const Mapping<Homography>& mapping) {
  sample_plane(source, target, mapping.border, [&](int x, int top, Band& band) {
    for (int i = 0; i < kBandRows; ++i)
      locate_in_row({source, target, mapping}, x, top + i, band[i]);
  });
}

}  // namespace edgepipe::kernels::cpu
