#pragma once

namespace edgepipe {

/// What a user's kernel is launched with. NVRTC reads this file too, and has no standard headers.
struct KernelFrame {
  const unsigned char* source;
  unsigned char* target;
  int source_stride;
  int target_stride;
  int width;
  int height;
  float black;      ///< The byte that the kernel sees as 0.
  float gain;       ///< What it sees for each step from there.
  double time;      ///< In seconds, from the start of the video.
  long long frame;  ///< From 0.
};

}  // namespace edgepipe
