#pragma once

#include <string>
#include <vector>

#include "base/format.hpp"

namespace edgepipe {

enum class VideoCodec { h264, h265 };

/// Which decoders or encoders may do the work.
enum class CodecChoice { any, hardware, software };

template <>
inline constexpr std::array<std::string_view, 2> kNames<VideoCodec>{"h264", "h265"};
template <>
inline constexpr std::array<std::string_view, 3> kNames<CodecChoice>{"auto", "hardware",
                                                                     "software"};

inline bool allows(CodecChoice choice, bool hardware) {
  return choice != (hardware ? CodecChoice::software : CodecChoice::hardware);
}

inline std::string describe(VideoCodec codec) {
  return codec == VideoCodec::h264 ? "H.264" : "H.265";
}

struct EncoderNeeds {
  std::vector<PixelFormat> formats{PixelFormat::nv12, PixelFormat::i420};
  bool surface = false;
  bool standard_colors = false;  ///< Whether it tags only what `in_standard_colors` gives.
};

}  // namespace edgepipe
