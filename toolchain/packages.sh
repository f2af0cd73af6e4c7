# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that edgepipe needs, and how to ask about them and install them.

build_tools=(cmake ninja-build pkg-config)
packaging_tools=(dpkg-dev file)
libraries=(
  libcli11-dev libfmt-dev libspdlog-dev libyaml-cpp-dev nlohmann-json3-dev
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libgstrtspserver-1.0-dev
  libavformat-dev libswresample-dev libswscale-dev libheif-dev liblcms2-dev libturbojpeg0-dev
  libmicrohttpd-dev libmosquitto-dev libpango1.0-dev libsystemd-dev libtinyxml2-dev
)
opencv_libraries=(libopencv-{core,imgproc}-dev)
# calib3d and what it includes. Their packages depend on highgui, and so on Qt and GDAL, though
# neither their headers nor their libraries do.
calibration_libraries=(libopencv-{calib3d,features2d,flann}-dev)
test_libraries=(libgtest-dev libgmock-dev libbenchmark-dev)
plugins=(gstreamer1.0-plugins-{base,good,bad,ugly} gstreamer1.0-libav glib-networking)
fonts=(fonts-dejavu-core)
# The unit reloads with kill, and the package makes its user with systemd-sysusers.
service_helpers=(procps 'systemd | systemd-standalone-sysusers | systemd-sysusers')
test_tools=(
  ffmpeg python3-{pytest,numpy,scipy,yaml,jsonschema,pil,pip} openssl parallel faketime xvfb
  gstreamer1.0-{x,tools} libheif-examples
)
# Debian's. Ubuntu has Chromium only as a snap, so the page's tests are skipped there.
browser_test_tools=(chromium chromium-driver python3-selenium)

# package_field ROOT PACKAGE FIELD: prints nothing if ROOT does not know the package.
package_field() {
  dpkg-query --admindir="$1/var/lib/dpkg" --show --showformat="\${$3}" "$2" 2>/dev/null || true
}

# missing_packages ROOT PACKAGE...
missing_packages() {
  local package
  for package in "${@:2}"; do
    [[ $(package_field "$1" "$package" db:Status-Status) == installed* ]] || echo "$package"
  done
}

# missing_libraries ROOT: JetPack has an OpenCV of its own, which conflicts with Ubuntu's.
missing_libraries() {
  missing_packages "$1" "${libraries[@]}"
  if [[ -z $(missing_packages "$1" libopencv-dev) ]]; then
    # NVIDIA's, whose version ends in a commit, has only links, and does not bring their libraries.
    [[ $(package_field "$1" libopencv-dev Version) != *-g[0-9a-f]* ]] || missing_packages "$1" libopencv
  elif [[ ! -e $1/usr/include/opencv4/opencv2/calib3d.hpp ]]; then
    missing_packages "$1" "${opencv_libraries[@]}" "${calibration_libraries[@]}"
  fi
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

can_install() {
  [[ -n $(apt-get indextargets) ]] || as_root apt-get update -qq >&2
  apt-cache show "$1" 2>/dev/null | grep '^Package:' >/dev/null
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu. Install the equivalents of: $*"
    return
  fi
  local missing
  mapfile -t missing < <(missing_packages / "$@")
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  {
    flock 9 # apt fails if another of our commands is using it.
    as_root apt-get update -qq >&2 9<&-
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 9<&-
  } 9</etc/apt
}
