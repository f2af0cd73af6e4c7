# shellcheck shell=bash disable=SC2154
# Drives and observes the installed service.

# property NAME [UNIT]
property() { vm "systemctl show --value --property $1 ${2:-edgepipe}"; }

# prints TEXT COMMAND...: the command's whole output is TEXT.
prints() {
  local said
  said=$("${@:2}")
  [[ $said == "$1" ]] || { echo "Expected '$1', not '$said', from: ${*:2}" && return 1; }
}

# differs TEXT COMMAND...: the command prints something, and not TEXT.
differs() {
  local said
  said=$("${@:2}") && [[ -n $said && $said != "$1" ]]
}

get() { vm "busybox wget -qO- http://${2:+$2@}127.0.0.1:8080$1"; }

# reports CONDITION: of jq, on /api/status, in which $cam is the source.
reports() {
  local json
  json=$(get /api/status) || return
  jq -e ".pipelines.camera.sources.cam as \$cam | $1" <<<"$json" >/dev/null || { echo "$json" && return 1; }
}

frames_flow() {
  local before
  before=$(get /api/status | jq -e .pipelines.camera.sources.cam.frames_out)
  within 60 reports "\$cam.state == \"up\" and \$cam.frames_out >= $before + 10"
}

# The first start lists GStreamer's plugins, which takes over a minute on a busy host.
camera_comes_up() { within 180 reports "\$cam.state == \"up\""; }

# journal [OPTION]...: of the present or last run of the service.
journal() { vm "journalctl --sync; journalctl --quiet _SYSTEMD_INVOCATION_ID=$(property InvocationID) $*"; }

# configure [KEYS OF THE CAMERA [STAGES]]: small and slow, since everything is emulated.
configure() {
  put /etc/edgepipe/camera.yaml <<END
sources:
  cam: {uri: /dev/video0, width: 320, height: 180, fps: 5${1:+, $1}}
stages: [${2:-}]
outputs:
  live: {uri: "rtsp://127.0.0.1:8554/camera"}
  archive: {uri: /var/lib/edgepipe/camera.mp4, max_disk: 100MB}
END
}

# serve [KEYS OF THE CAMERA]: starts the service, and waits for its frames.
serve() {
  configure "$@"
  vm 'systemctl start edgepipe'
  camera_comes_up
  frames_flow
}

# fetch_recording: copies the latest to recording.mp4.
fetch_recording() {
  # shellcheck disable=SC2016
  vm 'cat "$(ls -t /var/lib/edgepipe/camera_*.mp4 | sed -n 1p)" >/mnt/recording.mp4' &&
    mv "$share/recording.mp4" .
}

# plays VIDEO SIZE: FFmpeg decodes at least five frames of that size from it, without a complaint.
plays() {
  local found
  found=$(ffprobe -v error -count_frames -show_entries stream=width,height,nb_read_frames -of csv=p=0:s=x "$1" 2>&1)
  [[ $found =~ ^$2x([0-9]+)$ && ${BASH_REMATCH[1]} -ge 5 ]] || { echo "ffprobe: $found" && return 1; }
}

# recording_plays SIZE: the latest, which may still be open.
recording_plays() { fetch_recording && plays recording.mp4 "$1"; }
