# Rescues a dark, noisy picture from a camera that stands still.
#
#   edgepipe run low-light -i night.mp4 -o brighter.mp4
stages:
  - {type: denoise, frames: 12}                    # first, while the noise is still even
  - {type: levels, gamma: 1.6, saturation: 1.3}    # lifts the shadows, and the colour with them
  - {type: clahe, clip_limit: 2, smoothing: 0.9}   # local contrast, without flicker
