# What `edgepipe serve` runs. After changing this file or a pipeline:  sudo systemctl reload edgepipe
# Every key is in /usr/share/doc/edgepipe/docs/service.md.

# A name and a pipeline file for each camera.
pipelines:
  camera: camera.yaml

# The page, /healthz, /api/status, /metrics and snapshots. An address other than loopback needs `user`
# and `password`, or `public: true`.
http:
  listen: "127.0.0.1:8080"

  # To tune stages and draw masks on the page, with HTTP_PASSWORD in /etc/edgepipe/environment:
  # user: admin
  # password: ${HTTP_PASSWORD}
  # allow_changes: true
