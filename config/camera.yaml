# One camera, streamed and recorded. To apply a change:  sudo systemctl reload edgepipe
#
# Every user can read this file, so keep passwords in /etc/edgepipe/environment, with mode 600, as
# lines such as CAMERA_PASSWORD=secret. A change there takes `systemctl restart edgepipe`.

sources:
  cam:
    # A USB camera, in its best mode. `edgepipe doctor` lists the cameras.
    uri: /dev/video0

    # Or a Jetson's CSI camera:
    # uri: csi://0

    # Or an IP camera:
    # uri: rtsp://192.0.2.10/stream
    # user: admin
    # password: ${CAMERA_PASSWORD}

# With none, the picture passes through. `edgepipe stages` lists them. For example:
# stages:
#   - {type: levels, gamma: 1.2}
stages: []

outputs:
  # To watch:  ffplay rtsp://127.0.0.1:8554/camera
  # For other machines, listen on 0.0.0.0, and add `user` and `password`.
  live:
    uri: rtsp://127.0.0.1:8554/camera

  # Members of the group edgepipe can read the files. For a folder outside /var/lib/edgepipe, give it
  # to the user edgepipe, and add it as ReadWritePaths= with `systemctl edit edgepipe`.
  archive:
    uri: /var/lib/edgepipe/camera.mp4
    segment: 5min
    max_disk: 5GB
