#!/usr/bin/env bats
# The arm64 program, under qemu, makes the same bytes as this machine's.
# shellcheck disable=SC2154
load stand_ins

# GStreamer's list of plugins is slow to make under qemu, so the usual cache is kept.
setup() { cd "$BATS_TEST_TMPDIR" || return; }

x86_64() { "$checkout/build/edgepipe" "$@"; }
arm64() { "$CROSS_BUILD/emulated/edgepipe" "$@"; }

# same_bytes EXTENSION INPUT [OPTION]...: through each shipped pipeline.
same_bytes() {
  local pipeline machine lens
  for pipeline in "$checkout"/pipelines/*.yaml; do
    ! grep -q "type: detect" "$pipeline" || continue # A model's numbers differ between CPUs.
    lens=()
    [[ $pipeline != */undistort.yaml ]] || lens=(--set undistort.field_of_view=100)
    for machine in x86_64 arm64; do
      "$machine" run "$pipeline" --device cpu -i "${@:2}" "${lens[@]}" -o "$machine.$1" --overwrite
    done
    [[ -s arm64.$1 ]]
    cmp {x86_64,arm64}."$1"
  done
}

@test "selftest's fingerprint of every stage" {
  fingerprint() { "$1" selftest --device cpu --json | grep -E '"fingerprint": "[^"]+"'; }
  expected=$(fingerprint x86_64)
  actual=$(fingerprint arm64)
  [[ $actual == "$expected" ]]
}

@test "a pattern of an odd size" {
  same_bytes y4m test:// --set input.frames=3 --set input.width=1002 --set input.height=566
}

@test "a real video and a real photograph" {
  [[ -n ${EDGEPIPE_MEDIA_DIR:-} ]] || skip 'EDGEPIPE_MEDIA_DIR is not set'
  ffmpeg -v error -i "$EDGEPIPE_MEDIA_DIR/scenes/car-detection.mp4" -frames:v 20 -an -c copy clip.mp4
  same_bytes y4m clip.mp4
  same_bytes png "$EDGEPIPE_MEDIA_DIR/images/rubberwhale1.png"
}
