# Four views of one picture, for setting up a camera's focus and light, or looking for flaws.
#
#   edgepipe run inspect -i video.mp4 -o views.mp4 -o original=brightness.jsonl
stages:
  - {name: original, type: histogram}       # measures, and passes the picture on
  - {name: contrast, type: clahe, clip_limit: 4, smoothing: 0.9}

  - {name: smooth, type: gaussian, size: 5, input: original}
  - {name: edges, type: canny, low: 30, high: 90}

  # What is small, and darker than its surroundings: scratches, dust, print.
  - {name: hollows, type: morphology, operation: blackhat, size: 9, input: original}
  - {name: specks, type: levels, white: 64}

  - {type: mosaic, input: [original, contrast, edges, specks], labels: true}
  - {type: text, clock: video, position: top_right, size: 0.035}
