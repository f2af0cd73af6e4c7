#!/usr/bin/env bats
# The installed package, under real systemd and udev, with a camera that the kernel makes up.
# shellcheck disable=SC2154,SC2016
bats_require_minimum_version 1.5.0
load machine
load camera
load unit

setup_file() {
  boot
  cp "$PACKAGE" "$share/edgepipe.deb"
  # So that the package has to make it.
  vm '! getent group render'
  vm 'apt-get install --yes /mnt/edgepipe.deb && cp -a /etc/edgepipe /root/shipped'
  plug_in 0
  take_reference bars
  vm 'v4l2-ctl --set-ctrl horizontal_flip=1'
  take_reference flipped
}

teardown_file() { power_off; }

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  plug_in 0
}

teardown() {
  [[ -n ${BATS_TEST_COMPLETED:-} ]] ||
    vm 'journalctl --unit edgepipe --lines 20 --output short-monotonic'
  vm 'systemctl stop edgepipe || true
      rm -rf /etc/edgepipe /var/lib/edgepipe/*
      cp -a /root/shipped /etc/edgepipe'
}

@test "installing neither enables nor starts it" {
  prints disabled property UnitFileState
  prints inactive property ActiveState
}

@test "systemd finds no fault in the unit, and rates it 4.0 or lower" {
  prints '' vm 'systemd-analyze verify --man=no edgepipe.service'
  run -0 vm 'systemd-analyze security --threshold 40 edgepipe'
  echo "# $(grep -o 'Overall exposure.*: [0-9.]*' <<<"$output")" >&3
}

@test "as shipped it becomes ready, and takes the camera's best mode" {
  size=$(best_size)
  vm 'systemctl start edgepipe'
  prints running property SubState
  camera_comes_up
  [[ $(camera_mode) == *" $size 25" ]]
  within 60 recording_plays "$size"
  prints ok get /healthz
  prints 0 property NRestarts
  vm 'test -s /var/cache/edgepipe/gstreamer-registry.bin'
}

@test "it records the camera as its own user, and stops within 5 s" {
  serve
  prints edgepipe vm "ps -o user= $(property MainPID)"
  within 20 recording_plays 320x180
  vm 'timeout 5 systemctl stop edgepipe'
  prints success property Result
  prints 0 property ExecMainStatus
  prints 'edgepipe 640' vm 'stat --format "%U %a" /var/lib/edgepipe/*.mp4'
  recording_plays 320x180
}

@test "the status line has the frame rate, and a viewer gets the picture" {
  serve
  rate_is_shown() { property StatusText | grep -E 'camera.*\b(4\.[5-9]|5|5\.[0-5]) fps'; }
  within 30 rate_is_shown
  # GLib's own set-up has not run, and rtspsrc reads its proxy settings.
  vm '/usr/lib/*/glib-2.0/glib-compile-schemas /usr/share/glib-2.0/schemas'
  # rtspsrc may fail its own goodbye by interrupting it, so the end of the stream is what counts.
  run vm 'cp /var/cache/edgepipe/gstreamer-registry.bin /tmp/registry
      GST_REGISTRY=/tmp/registry timeout 60 gst-launch-1.0 rtspsrc location=rtsp://127.0.0.1:8554/camera ! \
        rtph264depay ! video/x-h264,stream-format=byte-stream,alignment=au ! identity eos-after=10 ! \
        filesink location=/mnt/viewed.h264'
  [[ $output == *'Got EOS'* ]]
  frames_flow
  prints 0 property NRestarts
  plays "$share/viewed.h264" 320x180
  shows_reference "$share/viewed.h264" bars
}

@test "YUYV, UYVY and NV12 each give the camera's own picture" {
  for format in yuyv uyvy nv12; do
    serve "format: $format"
    prints "${format^^} 320x180 5" camera_mode
    within 20 recording_plays 320x180
    shows_reference recording.mp4 bars
    vm 'systemctl stop edgepipe && rm /var/lib/edgepipe/*.mp4'
  done
}

@test "16-bit gray and Bayer reach the recording" {
  for mode in 'gray16:Y16' 'bayer, bits: 8:(BA81|GBRG|GRBG|RGGB)' 'bayer, bits: 12:(BG|GB|BA|RG)12'; do
    serve "format: ${mode%:*}"
    [[ $(camera_mode) =~ ^${mode##*:} ]]
    within 20 recording_plays 320x180
    has_bars recording.mp4 "${mode%%[:,]*}"
    vm 'systemctl stop edgepipe && rm /var/lib/edgepipe/*.mp4'
  done
}

@test "a reload changes the stages without reopening the camera" {
  serve
  process=$(property MainPID) thread=$(capture_thread)
  configure '' '{type: resize, width: 160, height: 90}'
  vm 'systemctl reload edgepipe'
  within 30 recording_plays 160x90
  prints "$process" property MainPID
  prints "$thread" capture_thread
}

@test "a misspelt key fails the reload, and the pipeline keeps running" {
  serve
  process=$(property MainPID) thread=$(capture_thread)
  configure '' '{type: gaussian, sigam: 2}'
  run -1 vm 'systemctl reload edgepipe'
  journal | grep 'camera.yaml:3.*sigam'
  frames_flow
  prints "$process" property MainPID
  prints "$thread" capture_thread
}

@test "the journal tells news from warnings and errors" {
  serve
  journal --priority info..info | grep 'video0.* is up'
  prints '' journal --priority warning
  unplug
  warned() { journal --priority warning..warning | grep 'cannot read.*video0'; }
  within 20 warned
  configure '' '{type: gaussian, sigam: 2}'
  vm 'systemctl kill --signal HUP edgepipe'
  refused() { journal --priority err..err | grep sigam; }
  within 20 refused
}

@test "a removed camera is down, with no restart, and returns under another number with its settings" {
  settings() { vm "v4l2-ctl --device $1 --get-ctrl horizontal_flip,vertical_flip,gain_automatic,gain" | sort | xargs; }
  wanted='gain: 77 gain_automatic: 0 horizontal_flip: 1 vertical_flip: 0'
  serve 'flip: horizontal, gain: 77'
  prints "$wanted" settings 0
  process=$(property MainPID)

  unplug
  within 20 reports '$cam.state == "down" and (.healthy | not)'
  run -1 get /healthz
  [[ $output == *503* ]]
  prints 30s property WatchdogUSec
  fed=$(property WatchdogTimestampMonotonic)
  is_fed_35_s_later() { (($(property WatchdogTimestampMonotonic) > fed + 35000000)); }
  within 90 is_fed_35_s_later
  prints "$process" property MainPID
  prints '' vm "find /proc/$process/fd -lname '/dev/video*'"
  vm 'rm /var/lib/edgepipe/*.mp4'

  plug_in 7
  vm 'test ! -e /dev/video0'
  frames_flow
  prints "$wanted" settings 7
  within 20 recording_plays 320x180
  shows_reference recording.mp4 flipped
  run -1 shows_reference recording.mp4 bars
  prints "$process" property MainPID
}

@test "a frozen process is restarted by the watchdog" {
  serve
  vm "kill -STOP $(property MainPID)"
  within 60 prints 1 property NRestarts
  vm 'journalctl --unit edgepipe --grep "Failed with result .watchdog"'
  within 30 prints active property ActiveState
  frames_flow
}

@test "wrong files at the start are not tried again" {
  configure '' '{type: gaussian, sigam: 2}'
  run -1 vm 'systemctl start edgepipe'
  prints failed property ActiveState
  prints 2 property ExecMainStatus
}

@test "a password comes from a file that only root can read" {
  prints '600 root' vm 'stat --format "%a %U" /etc/edgepipe/environment'
  vm 'echo PASSWORD=sesame >/etc/edgepipe/environment'
  put /etc/edgepipe/service.yaml <<<'{pipelines: {camera: camera.yaml}, http: {user: me, password: "${PASSWORD}"}}'
  configure
  vm 'systemd-run --pipe -p EnvironmentFile=/etc/edgepipe/environment edgepipe check /etc/edgepipe/service.yaml'
  vm 'systemctl start edgepipe && systemctl reload edgepipe'
  get /api/status me:sesame
  run -1 get /api/status
  [[ $output == *401* ]]
}

@test "a drawn mask is kept in the unit's state folder, and outlives a restart" {
  local body='{"cam": {"privacy": [[[0, 0], [0.375, 0], [0, 1]]]}}'
  put /etc/edgepipe/service.yaml <<<'{pipelines: {camera: camera.yaml}, http: {user: me, password: sesame, allow_changes: true}}'
  configure
  printf 'PATCH /api/pipelines/camera HTTP/1.0\r\nAuthorization: Basic %s\r\nContent-Length: %s\r\n\r\n%s' \
    "$(printf me:sesame | base64)" "${#body}" "$body" | put /tmp/request
  vm 'systemctl start edgepipe && exec 3<>/dev/tcp/127.0.0.1/8080 && cat /tmp/request >&3 && cat <&3'
  vm 'test -s /var/lib/edgepipe/service.state/changes-camera.json && systemctl restart edgepipe'
  [[ $(get /api/pipelines/camera/pipeline.yaml me:sesame) == *0.375* ]]
  prints 65536 property LimitNOFILESoft
  prints 32768 property TasksMax
}

@test "the Argus daemon is restarted only when a CSI camera was left open" {
  put /run/systemd/system/nvargus-daemon.service <<<$'[Service]\nExecStart=sleep infinity'
  vm 'systemctl daemon-reload && systemctl start nvargus-daemon'
  leave_open() { vm 'setpriv --reuid edgepipe touch /run/edgepipe/argus-in-use'; }
  crash() {
    vm 'systemctl kill --signal KILL edgepipe'
    within 30 prints "$1" property NRestarts
    within 30 prints active property ActiveState
  }
  configure
  vm 'systemctl start edgepipe'
  daemon=$(property MainPID nvargus-daemon)
  crash 1
  prints "$daemon" property MainPID nvargus-daemon

  leave_open
  crash 2
  differs "$daemon" property MainPID nvargus-daemon
  vm 'test ! -e /run/edgepipe/argus-in-use'

  # Here both units have a job at once, so waiting for the daemon would deadlock.
  daemon=$(property MainPID nvargus-daemon)
  leave_open
  vm 'systemctl restart edgepipe'
  vm '! journalctl --unit edgepipe --grep "stop-post.*timed out"'
  differs "$daemon" property MainPID nvargus-daemon
  prints active property ActiveState nvargus-daemon
  (($(property ActiveEnterTimestampMonotonic nvargus-daemon) < $(property ExecMainStartTimestampMonotonic)))

  vm 'systemctl stop nvargus-daemon && rm /run/systemd/system/nvargus-daemon.service && systemctl daemon-reload'
  leave_open
  vm 'systemctl stop edgepipe'
  prints success property Result
}

# The last, since it takes the package away.
@test "an upgrade restarts it and keeps the user's files, and a purge keeps the recordings" {
  dpkg-deb --raw-extract "$PACKAGE" newer
  sed -i 's/^Version: .*/&.1/' newer/DEBIAN/control
  dpkg-deb --root-owner-group -Znone --build newer "$share/newer.deb"
  serve
  within 20 recording_plays 320x180
  vm 'systemctl enable edgepipe && systemctl restart edgepipe'
  vm 'sha256sum "$(ls -tr /var/lib/edgepipe/*.mp4 | sed -n 1p)" >/tmp/recording
      sha256sum /etc/edgepipe/camera.yaml >/tmp/config'
  process=$(property MainPID)

  vm 'dpkg --install /mnt/newer.deb && sha256sum --check /tmp/{recording,config}'
  differs "$process" property MainPID
  prints enabled property UnitFileState
  frames_flow

  vm 'dpkg --remove edgepipe && sha256sum --check /tmp/{recording,config}'
  prints inactive property ActiveState
  vm 'dpkg --purge edgepipe && sha256sum --check /tmp/recording'
  prints '' vm 'find /etc /var/cache -name "edgepipe*"'
}
