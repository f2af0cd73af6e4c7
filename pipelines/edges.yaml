# White edges on black.
#
#   edgepipe run edges -i video.mp4 -o edges.mp4
#
# For thin lines of one brightness, put {type: canny} in place of the last stage.
stages:
  - {type: grayscale}
  - {type: gaussian, size: 5}   # Sobel would take noise for edges
  - {type: sobel, scale: 2}     # raise the scale to bring out faint edges
