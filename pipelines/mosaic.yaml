# Joins any number of cameras or files into one picture. Files are matched by time. A camera that
# fails gets a marked tile, and the rest go on.
#
#   edgepipe run mosaic -i door=door.mp4 -i yard=yard.mp4 -i lane=lane.mp4 -o all.mp4
#   edgepipe run mosaic -i /dev/video0 -i /dev/video2 -o display:// --set mosaic.layout=pip
stages:
  - type: mosaic                # with no 'input', it takes every source
    labels: true                # each source's name
