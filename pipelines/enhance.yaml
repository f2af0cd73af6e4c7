# Livens up flat, soft footage: more contrast, brighter mid-tones, crisper detail.
#
#   edgepipe run enhance -i video.mp4 -o enhanced.mp4
stages:
  - {type: levels, black: 12, white: 235, gamma: 1.1}
  - name: sharpen
    type: convolve
    kernel:                     # the picture, plus its difference from a blur of itself
      - [-1, -2, -1]
      - [-2, 28, -2]
      - [-1, -2, -1]
    divisor: 16
