# Shows a thermal camera's 16-bit values in false colour.
#
#   edgepipe run thermal -i /dev/video0 --set input.format=gray16 -o display://
stages:
  - {type: window}
  - {type: colormap, name: inferno}
