# A kernel of your own, as a function of one pixel. It needs a GPU.
#
#   edgepipe run custom/emboss -i in.mp4 -o embossed.mp4 --set emboss.parameters.depth=3.0
stages:
  - {type: kernel, name: emboss, file: emboss.cu, format: gray, parameters: {depth: 1.5}}
