# A small copy for previews, with its shape kept.
#
#   edgepipe run downscale -i video.mp4 -o small.mp4 --set resize.height=240
stages:
  - {type: resize, height: 360, method: area}
