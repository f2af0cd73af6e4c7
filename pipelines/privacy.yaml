# Hides parts of the picture for good: no output, snapshot or statistic sees behind the polygons.
#
#   edgepipe run privacy -i video.mp4 -o private.mp4
#   edgepipe run privacy -i video.mp4 -o private.mp4 --set 'input.privacy=[[[0,0],[0.3,0],[0,0.6]]]'
#
# Copy this file, and put your own polygons in. Each point is [x, y], from [0, 0] at the top left to
# [1, 1] at the bottom right, so they fit at any resolution.
sources:
  input:
    privacy:
      - [[0.7, 0], [1, 0], [1, 0.55], [0.7, 0.35]]       # the neighbour's garden
      - [[0.05, 0.1], [0.2, 0.1], [0.2, 0.3], [0.05, 0.3]]   # a window across the road
stages: []
