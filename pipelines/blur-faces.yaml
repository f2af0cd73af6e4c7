# Pixelates faces. Wherever the model fails or is late, it pixelates the whole picture.
#
#   edgepipe run blur-faces -i video.mp4 --set detect.model=yunet.onnx -o hidden.mp4
#
# A face that the model never finds stays visible, so watch the result before you pass it on.
# docs/detection.md tells how to get a model, and ONNX Runtime.
stages:
  - type: detect
    # model: yunet.onnx
    confidence: 0.3             # low, since a missed face is worse than a hidden lamp
  - type: mask
    objects: detect
    method: pixelate            # fill shows nothing at all
