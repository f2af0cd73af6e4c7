# Records a clip whenever something moves, or cuts a long file down to those parts.
#
#   edgepipe run motion-record -i /dev/video0 -o clips/door.mp4 --set output.max_disk=5GB
#   edgepipe run motion-record -i day.mp4 -o clips/day.mp4 -o motion=events.jsonl
#
# Without a plain -o, the clips go to the service's folder, as below.
stages:
  - type: motion
    sensitivity: 0.5            # higher sees fainter things
    min_area: 0.002             # of the picture
    min_duration: 400ms         # what is gone sooner is missed
    # zones: [[[0, 0.4], [1, 0.4], [1, 1], [0, 1]]]
outputs:
  output:
    uri: /var/lib/edgepipe/motion.mp4   # each clip's time is added to this name
    when: motion
    pre_roll: 1s
    post_roll: 1s
    # max_disk: 5GB
