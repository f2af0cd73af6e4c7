# Takes the shake out of a hand-held video, and keeps its sound.
#
#   edgepipe run stabilize -i walk.mp4 -o steady.mp4
stages:
  - {type: stabilize}
