#pragma once

#include <span>

#include "kernels/color/color.hpp"

/// From video of 10 bits, and from HDR, to nv12. The chroma of 4:2:2 is the mean of two rows.
namespace edgepipe::kernels {

/// From i420p10, i422p10 or p010, each sample rounded to the nearest.
void cut_to_8_bits(const Stream& stream, std::span<const ConstPlane> source,
                   const VideoFormat& format, const Nv12<Plane>& target);

/// The curves of ITU-R BT.2100 and BT.1886. Light is 1 at HDR's reference white of 203 nits.
struct ToneTables {
  static constexpr int kSignals = 1024;

  /// The other two go by a float's exponent and its first bits, for this many octaves below 1.
  static constexpr int kOctaves = 22;
  static constexpr int kGainBits = 6;
  static constexpr int kLevelBits = 8;

  /// By the ITU-T H.273 code of PQ or HLG.
  explicit ToneTables(int transfer);

  float light[kSignals]{};
  float gain[(kOctaves << kGainBits) + 1]{};  ///< By the scene's luminance: HLG's display gamma.
  std::uint8_t level[(kOctaves << kLevelBits) + 1]{};
};

/// From those three or nv12, to limited-range BT.709. Light of up to half the reference white stays
/// as it is. A brighter colour is dimmed as a whole, so that it keeps its hue.
void tone_map(const Stream& stream, std::span<const ConstPlane> source, const VideoFormat& format,
              const ToneTables* tables, const Nv12<Plane>& target);

}  // namespace edgepipe::kernels
