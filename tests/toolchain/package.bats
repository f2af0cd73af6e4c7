#!/usr/bin/env bats
# The arm64 package, and the fields that one for JetPack gets.
# shellcheck disable=SC2154
load stand_ins

# A JetPack root, and a program whose one library is laid out as NVIDIA's OpenCV is.
program_with_opencv() {
  make_root root R36 4.3
  "$SDK/$triplet-g++" -shared -nostdlib -xc++ - -Wl,-soname,libopencv_core.so.408 \
    -o root/usr/lib/libopencv_core.so.4.8.0 <<<'void blur() {}'
  ln -s libopencv_core.so.4.8.0 root/usr/lib/libopencv_core.so.408
  "$SDK/$triplet-g++" -nostdlib -xc++ - -xnone root/usr/lib/libopencv_core.so.408 -o program \
    <<<'void blur(); extern "C" void _start() { blur(); }'
  add_package root libopencv 4.8.0-1-g6371ee1
  echo /usr/lib/libopencv_core.so.4.8.0 >root/var/lib/dpkg/info/libopencv.list
}

field() { "$toolchain/deb-field" "$1" root program "${2:-ON}"; }

@test "the package names its system, and lintian finds no fault in it" {
  package=$(realpath -e "$CROSS_BUILD"/edgepipe_*+"$("$toolchain/deb-field" system-id "$SDK/sysroot" - -)"*_arm64.deb)
  lintian --fail-on error,warning --suppress-tags-from-file "$BATS_TEST_DIRNAME/lintian-exceptions" "$package"
  run -0 dpkg-deb --field "$package" Depends
  says 'libc6 (>= 2.' 'libstdc++6 (>= ' 'libgstreamer1.0-0 (>= ' libavformat libopencv gstreamer1.0-libav
  [[ $output != *libcuda* ]]
}

@test "the unpacked package runs a pipeline, and has CUDA for sm_87 inside" {
  # GStreamer's list of plugins is slow to make under qemu.
  unset XDG_CACHE_HOME
  dpkg-deb --extract "$CROSS_BUILD"/edgepipe_*_arm64.deb unpacked
  "$SDK/emulate" unpacked/usr/bin/edgepipe run edges -i test:// --set input.frames=2 -o out.mp4
  [[ $(ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 out.mp4) == 2 ]]
  [[ $(find unpacked -name 'edgepipe.1*') == unpacked/usr/share/man/man1/edgepipe.1.gz ]]
  run -0 readelf --dynamic unpacked/usr/bin/edgepipe
  [[ $output != *PATH* && $output != *libcud* ]]

  [[ -e $SDK/nvcc ]] || skip 'this build has no CUDA'
  grep -qa -- '-arch sm_87' unpacked/usr/bin/edgepipe
  # The words are the CUDA runtime's own, so it has run.
  run -1 "$SDK/emulate" unpacked/usr/bin/edgepipe run edges -i test:// -o null:// --device cuda
  says 'driver'
}

@test "the package has the unit and the configuration as they are in the source" {
  dpkg-deb --raw-extract "$CROSS_BUILD"/edgepipe_*_arm64.deb unpacked
  diff "$checkout/systemd/edgepipe.service" unpacked/usr/lib/systemd/system/edgepipe.service
  diff -r --exclude='*.json' --exclude='*.bash' "$checkout/config" unpacked/etc/edgepipe
  diff "$checkout/config/edgepipe.bash" unpacked/usr/share/bash-completion/completions/edgepipe
  for kind in pipeline service; do
    diff {"$checkout/config",unpacked/usr/share/edgepipe}/"$kind.schema.json"
  done
  diff <(cd unpacked && find etc -type f -printf '/%p\n' | sort) unpacked/DEBIAN/conffiles
}

@test "an installation without a package names its own paths, and keeps an edited configuration" {
  cmake --install "$CROSS_BUILD" --prefix prefix
  prefix=$PWD/prefix
  grep -x "ExecStart=$prefix/bin/edgepipe serve $prefix/etc/edgepipe/service.yaml" \
    prefix/lib/systemd/system/edgepipe.service
  [[ $(stat --format %a prefix/etc/edgepipe/environment) == 600 ]]
  DESTDIR=$PWD/staged cmake --install "$CROSS_BUILD" --prefix /usr
  echo edited | tee {prefix,staged}/etc/edgepipe/camera.yaml
  cmake --install "$CROSS_BUILD" --prefix prefix
  DESTDIR=$PWD/staged cmake --install "$CROSS_BUILD" --prefix /usr
  [[ $(<prefix/etc/edgepipe/camera.yaml) == edited && $(<staged/etc/edgepipe/camera.yaml) == edited ]]
}

@test "on JetPack it depends on the driver of that release, and on NVIDIA's OpenCV" {
  program_with_opencv
  run -0 field depends
  says 'libopencv (>= 4.8.0), gstreamer1.0-plugins-base' \
    'nvidia-l4t-cuda (>= 36.4), nvidia-l4t-cuda (<< 37)'
  [[ $(field depends OFF) != *nvidia* ]]
  [[ $(field recommends) == 'gstreamer1.0-x, nvidia-l4t-gstreamer, nvidia-l4t-multimedia-utils' ]]
  [[ $(field system-id) == jetpack6 ]]
  rm root/etc/nv_tegra_release
  [[ $(field recommends) == gstreamer1.0-x ]]
}

@test "beside NVIDIA's ffmpeg package, which has its own libavformat, it depends on Ubuntu's" {
  make_root root R36 4.3
  "$SDK/$triplet-g++" -shared -nostdlib -xc++ - -Wl,-soname,libavformat.so.58 \
    -o root/usr/lib/libavformat.so.58 <<<'void mux() {}'
  cp root/usr/lib/libavformat.so.58 "root/$lib"
  "$SDK/$triplet-g++" -nostdlib -xc++ - -xnone "root/$lib/libavformat.so.58" -o program \
    <<<'void mux(); extern "C" void _start() { mux(); }'
  add_package root ffmpeg 7:4.4.2-nvidia
  echo /usr/lib/libavformat.so.58 >root/var/lib/dpkg/info/ffmpeg.list
  add_package root libavformat58 7:4.4.2-0ubuntu0.22.04.1
  echo "/$lib/libavformat.so.58" >root/var/lib/dpkg/info/libavformat58.list
  echo 'libavformat 58 libavformat58 (>= 7:4.4)' >root/var/lib/dpkg/info/libavformat58.shlibs
  run -0 field depends
  says 'libavformat58 (>= 7:4.4)'
  [[ $output != *ffmpeg* ]]
}

@test "versions come from the sysroot's database, by the symbols that are used" {
  program_with_opencv
  printf '%s\n' 'libopencv_core.so.408 libopencv #MINVER#' ' _Z4blurv@Base 4.2' ' unused@Base 4.7' \
    >root/var/lib/dpkg/info/libopencv.symbols
  [[ $("$toolchain/library-depends" program root) == 'libopencv (>= 4.2)' ]]
}

@test "a library that no package has is refused" {
  program_with_opencv
  rm root/var/lib/dpkg/info/libopencv.list
  run -1 field depends
  says 'No package of JetPack 6 (Jetson Linux 36.4) has libopencv_core.so.408'
}

@test "the maintainer is whoever builds it" {
  make_root root R36 4.3
  [[ $(DEBFULLNAME=Builds DEBEMAIL=builds@example.org field maintainer) == 'Builds <builds@example.org>' ]]
  script bin/git <<<'exit 1'
  [[ $(DEBFULLNAME='' DEBEMAIL='' field maintainer) == 'Local build <edgepipe@build.invalid>' ]]
}
