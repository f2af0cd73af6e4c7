# Parts dark from light, with a threshold found anew for each frame.
#
#   edgepipe run binarize -i page.jpg -o page.png
#
# Add "-o thresholds.jsonl" to get the thresholds too. Where the light is uneven, put
# {type: clahe, clip_limit: 4} in the blur's place.
stages:
  - {type: grayscale}
  - {type: gaussian, size: 3}   # keeps noise from speckling the result
  - {type: threshold, method: otsu}
