# A whole __global__ kernel of your own: it paints what is in focus. It needs a GPU.
#
#   edgepipe run custom/focus-peaking -i /dev/video0 -o display://
stages:
  - type: kernel
    name: peaking
    file: focus-peaking.cu
    entry: focus_peaking
    format: rgb
    block_width: 16
    block_height: 16
    parameters: {threshold: 60.0, color: [255, 40, 40]}
