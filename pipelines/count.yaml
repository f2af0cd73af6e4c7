# Counts the objects that cross a line, each way.
#
#   edgepipe run count -i road.mp4 --set detect.model=yolo.onnx -o counted.mp4 -o count=crossings.jsonl
#
# With --preview in place of the outputs, you can draw the line on the picture.
stages:
  - type: detect
    # model: yolo.onnx
    # classes: [car, truck, bus]
    # fps: 10                   # an object may move by about its own size between two looks
  - {type: track}
  - type: count
    line: [[0, 0.5], [1, 0.5]]  # in fractions of the picture; forward is downward
  - {type: draw}
