# Equalises the picture, and measures its brightness before and after.
#
#   edgepipe run exposure -i video.mp4 -o even.mp4 -o before=before.jsonl -o after=after.jsonl
stages:
  - {name: before, type: histogram}
  - {type: equalize}
  - {name: after, type: histogram}
