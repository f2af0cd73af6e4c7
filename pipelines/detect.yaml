# Draws a box around each object that your model finds, and can write the boxes as JSON lines.
#
#   edgepipe run detect -i video.mp4 --set detect.model=yolo.onnx -o boxes.mp4 -o detect=boxes.jsonl
#
# docs/detection.md tells how to get a model, and ONNX Runtime.
stages:
  - type: detect
    # model: yolo.onnx
    # labels: coco.txt          # for a model that does not name its classes
    # classes: [person, car]
    confidence: 0.4             # lower finds more, and more that is not there
  - {type: draw}
