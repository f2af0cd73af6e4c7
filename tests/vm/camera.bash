# shellcheck shell=bash disable=SC2154
# The kernel's vivid driver as a webcam, and what v4l2-ctl and FFmpeg say of its pictures.

# plug_in NUMBER: a new camera, with every control at its default, and no text over its colour bars.
plug_in() {
  vm "modprobe --remove vivid
      modprobe vivid node_types=1 num_inputs=1 input_types=0 vid_cap_nr=$1
      udevadm settle
      v4l2-ctl --device $1 --set-ctrl osd_text_mode=2"
}

unplug() { vm 'echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind'; }

# The driver starts a thread for each capture, so its number tells whether the camera was reopened.
capture_thread() { vm 'pgrep ^vivid-000'; }

# camera_mode: prints the present one, as in "YUYV 320x180 5".
camera_mode() {
  vm 'v4l2-ctl --get-fmt-video --get-parm' | awk -F "[:'] *" '
    /Width\/Height/ { size = $2; sub("/", "x", size) }
    /Pixel Format/ { format = $3 }
    /Frames per second/ { print format, size, $2 + 0 }'
}

# best_size: of the largest mode up to 1920x1080 that gives 25 fps.
best_size() {
  vm 'v4l2-ctl --list-formats-ext' | awk -F '[ \t(x]+' '
    /Size:/ { width = $4; height = $5 }
    /Interval:/ && $5 >= 25 && width <= 1920 && height <= 1080 { print width * height, width "x" height }' |
    sort -n | tail -n 1 | cut -d ' ' -f 2
}

# take_reference NAME: keeps the idle camera's own picture.
take_reference() {
  vm "v4l2-ctl --set-fmt-video width=320,height=180,pixelformat=YU12 --set-parm 30 \
        --stream-mmap --stream-count 1 --stream-to /mnt/$1.yuv"
}

# shows_reference VIDEO NAME: its first frame is that picture.
shows_reference() {
  local decibels
  ffmpeg -v error -y -i "$1" -frames:v 1 -f rawvideo first.yuv || return
  local raw=(-f rawvideo -pixel_format yuv420p -video_size 320x180 -i)
  decibels=$(ffmpeg "${raw[@]}" first.yuv "${raw[@]}" "$share/$2.yuv" \
    -lavfi psnr -f null - 2>&1 | sed -n 's/.* average:\([0-9inf]*\).*/\1/p')
  echo "PSNR: $decibels dB"
  [[ $decibels == inf ]] || ((decibels >= 35))
}

# has_bars VIDEO FORMAT: vivid's eight bars get darker from left to right, and have their colours.
# In gray16 they have BT.709's lumas, in a window that begins at blue's, since zeros do not count.
has_bars() {
  local options=(-v error -i "$1" -frames:v 1 -f rawvideo -vf 'scale=24:1:flags=area') levels colors
  levels=$(ffmpeg "${options[@]}" -pix_fmt gray - | od -An -v -tu1 -w3 | awk '{ print $2 }')
  colors=$(ffmpeg "${options[@]}" -pix_fmt rgb24 - | od -An -v -tu1 -w9 |
    awk '{ printf "%d%d%d ", ($4 > 100), ($5 > 100), ($6 > 100) }')
  echo "Levels: ${levels//$'\n'/ }; colours: $colors"
  if [[ $2 == gray16 ]]; then
    awk 'BEGIN { split("255 235 197 177 58 39 0 0", expected) }
         ($1 - expected[NR]) ^ 2 <= 9 { right++ } END { exit right != 8 }' <<<"$levels"
  else
    sort --check --numeric-sort --reverse --unique <<<"$levels" &&
      [[ $colors == '111 110 011 010 101 100 001 000 ' ]]
  fi
}
