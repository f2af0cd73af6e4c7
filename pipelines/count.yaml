# Counts the objects that cross a line, each way.
#
#   edgepipe run count -i road.mp4 --set detect.model=yolo.onnx -o counted.mp4 -o count=crossings.jsonl
#
# With --preview in place of the outputs, you can draw the line on the picture.
# docs/detection.md tells how to get a model, and ONNX Runtime.
stages:
  - type: detect
    # model: yolo.onnx
    # labels: coco.txt          # for a model that does not name its classes
    # classes: [car, truck]     # first see in the summary what the model calls yours
    # fps: 10                   # an object may move by about its own size between two looks
  - {type: track}
  - type: count
    line: [[0, 0.5], [1, 0.5]]  # in fractions of the picture; forward is downward
  - {type: draw}
