#include "sources/cameras/camera_setup.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>

#include <fmt/core.h>
#include <linux/videodev2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "keys/arguments.hpp"
#include "media/context.hpp"
#include "sources/cameras/raw_formats.hpp"

namespace edgepipe {
namespace {

struct Format {
  std::string_view name;
  std::string_view letters;
};

/// The best first: NV12 needs no conversion, and MJPEG needs a decoder.
constexpr std::array<Format, 5> kFormats{
    {{"nv12", "NV12"}, {"yuyv", "YUYV"}, {"uyvy", "UYVY"}, {"mjpeg", "MJPG"}, {"mjpeg", "JPEG"}}};

constexpr int kUsualWidth = 1920;
constexpr int kUsualHeight = 1080;
constexpr double kUsualFps = 30;
constexpr double kSmoothFps = 25;
constexpr double kNearEnough = 0.99;  // 29.97 will do for 30.

const Format* format_of(const std::string& letters) {
  return std::ranges::find(kFormats, letters, &Format::letters);
}

/// As the key `format` has it; empty for one that is not taken.
std::string name_of_format(const std::string& letters) {
  if (const std::optional raw = raw_format_of(letters)) {
    if (raw->sensor.bayer != Bayer::none) return "bayer";
    return raw->sensor.bits > 8 ? "gray16" : "gray";
  }
  return std::string(format_of(letters) != kFormats.end() ? format_of(letters)->name : "");
}

/// The lowest that reaches `wanted`, or else the highest.
double nearest_rate(const CameraMode& mode, double wanted) {
  if (mode.rates.empty()) return std::min(wanted, mode.fps);
  double nearest = mode.fps;
  for (const double rate : mode.rates) {
    if (rate >= wanted * kNearEnough) nearest = std::min(nearest, rate);
  }
  return nearest;
}

/// What the mode makes of the settings; nothing if it cannot follow them.
std::optional<CaptureMode> fitted(const CameraMode& mode, const V4l2Settings& settings) {
  const std::string name = name_of_format(mode.format);
  if (name.empty() || settings.format.value_or(name) != name) return std::nullopt;
  const int least_width = mode.least_width > 0 ? mode.least_width : mode.width;
  const int least_height = mode.least_height > 0 ? mode.least_height : mode.height;
  const auto within = [](int value, int least, int most) {
    return std::min(std::max(value, least), most);
  };
  const std::optional width = settings.width;
  const std::optional height = settings.height;
  const std::optional fps = settings.fps;
  CaptureMode fit{mode.format, within(width.value_or(kUsualWidth), least_width, mode.width),
                  within(height.value_or(kUsualHeight), least_height, mode.height),
                  nearest_rate(mode, fps.value_or(kUsualFps))};
  const bool too_slow = fps && mode.fps > 0 && mode.fps < *fps * kNearEnough;
  if (too_slow || width.value_or(fit.width) != fit.width ||
      height.value_or(fit.height) != fit.height) {
    return std::nullopt;
  }
  return fit;
}

/// Higher is better.
auto preference(const CaptureMode& mode, const V4l2Settings& settings) {
  const std::optional raw = raw_format_of(mode.format);
  const int bits = raw ? raw->sensor.bits : 8;
  const bool smooth = settings.fps || mode.fps == 0 || mode.fps >= kSmoothFps * kNearEnough;
  const bool usual = mode.width <= kUsualWidth && mode.height <= kUsualHeight;
  const int pixels = mode.width * mode.height;
  return std::tuple(!raw, settings.bits == bits, smooth ? kSmoothFps : mode.fps, usual,
                    usual ? pixels : -pixels, bits, kFormats.end() - format_of(mode.format));
}

std::string cannot_open(int error_number) {
  if (error_number == ENOENT || error_number == ENODEV || error_number == ENXIO) {
    return "there is no such camera; plug it in, or see 'edgepipe doctor' for those that there are";
  }
  const bool denied = error_number == EACCES || error_number == EPERM;
  return system_message(error_number) + (denied ? "; join the group video" : "");
}

bool set_control(const CameraNode& node, std::uint32_t id, int value) {
  v4l2_control control{id, value};
  return node.ask(VIDIOC_S_CTRL, &control);
}

void require_control(const CameraNode& node, const char* key, std::uint32_t id, int value) {
  if (set_control(node, id, value)) return;
  throw Error(errno == EINVAL
                  ? fmt::format("the camera cannot set '{}'; remove that key", key)
                  : fmt::format("the camera refused '{}': {}", key, system_message(errno)));
}

void set_controls(const CameraNode& node, const V4l2Settings& settings) {
  if (const std::optional exposure = settings.exposure) {
    constexpr double kUnit = 100e-6;
    set_control(node, V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL);
    require_control(node, "exposure", V4L2_CID_EXPOSURE_ABSOLUTE,
                    std::max(1, static_cast<int>(std::lround(*exposure / kUnit))));
  } else if (!set_control(node, V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_AUTO)) {
    // A camera keeps a fixed exposure that has since been removed. UVC's word for automatic is
    // this.
    set_control(node, V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_APERTURE_PRIORITY);
  }
  const std::optional gain = settings.gain;
  set_control(node, V4L2_CID_AUTOGAIN, gain ? 0 : 1);
  if (gain) require_control(node, "gain", V4L2_CID_GAIN, *gain);

  const Flip flip = settings.flip.value_or(Flip::none);
  for (const auto& [id, way] :
       {std::pair{V4L2_CID_HFLIP, Flip::horizontal}, {V4L2_CID_VFLIP, Flip::vertical}}) {
    if (flip == way || flip == Flip::both) {
      require_control(node, "flip", id, 1);
    } else {
      set_control(node, id, 0);
    }
  }
}

/// If it returns false, `errno` says why.
bool start_capture(const CameraNode& node, const CaptureMode& mode) {
  int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  if (!set_mode(node, mode)) return false;

  v4l2_requestbuffers buffers{};
  buffers.count = 4;
  buffers.type = type;
  buffers.memory = V4L2_MEMORY_MMAP;
  if (!node.ask(VIDIOC_REQBUFS, &buffers)) return false;
  for (std::uint32_t index = 0; index < buffers.count; ++index) {
    v4l2_buffer buffer{};
    buffer.index = index;
    buffer.type = type;
    buffer.memory = V4L2_MEMORY_MMAP;
    node.ask(VIDIOC_QBUF, &buffer);
  }
  return node.ask(VIDIOC_STREAMON, &type);
}

}  // namespace

std::optional<v4l2_pix_format> set_mode(const CameraNode& node, const CaptureMode& mode) {
  v4l2_format format{};
  format.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
  format.fmt.pix.width = mode.width;
  format.fmt.pix.height = mode.height;
  std::memcpy(&format.fmt.pix.pixelformat, mode.format.data(), mode.format.size());
  if (!node.ask(VIDIOC_S_FMT, &format)) return std::nullopt;

  v4l2_streamparm rate{};
  rate.type = format.type;
  rate.parm.capture.timeperframe = {1000, static_cast<std::uint32_t>(mode.fps * 1000)};
  if (mode.fps > 0) node.ask(VIDIOC_S_PARM, &rate);
  return format.fmt.pix;
}

CaptureMode choose_mode(const Camera& camera, const V4l2Settings& settings) {
  // Its raw pictures would be dark and green, where most users want what the ISP makes of them.
  const bool is_raw_sensor = std::ranges::all_of(camera.modes, [](const CameraMode& mode) {
    return name_of_format(mode.format).empty() || name_of_format(mode.format) == "bayer";
  });
  if (camera.is_csi && is_raw_sensor && settings.format != "bayer") {
    throw Error(
        "it is a raw CSI sensor; use csi://0, which goes through the ISP, or set 'format: bayer'");
  }
  std::vector<CaptureMode> fits;
  std::vector<std::string> offered;
  for (const CameraMode& mode : camera.modes) {
    if (const std::optional fit = fitted(mode, settings)) fits.push_back(*fit);
    if (const std::string name = name_of_format(mode.format); !name.empty())
      offered.push_back(fmt::format("{} {}", name, describe(mode)));
  }
  if (!fits.empty()) {
    return std::ranges::max(fits, {},
                            [&](const CaptureMode& fit) { return preference(fit, settings); });
  }
  if (!offered.empty()) throw Error("it has no such mode; it has " + join(distinct(offered)));
  throw Error("it gives none of NV12, YUYV, UYVY, MJPEG, gray and Bayer; try gst://v4l2src");
}

CaptureMode prepare_camera(const std::filesystem::path& device, const V4l2Settings& settings,
                           const DeviceControl& control) {
  const std::optional<Camera> camera = read_camera(device, control);
  if (!camera) throw Error("it is not a camera; 'edgepipe doctor' lists those that are");
  if (camera->error_number != 0) throw Error(cannot_open(camera->error_number));
  CaptureMode mode = choose_mode(*camera, settings);
  set_controls(CameraNode(device, control), settings);
  return mode;
}

std::optional<std::string> V4l2Settings::diagnose(const SourceSpec& spec,
                                                  const MediaContext& media) const {
  const std::optional<Camera> camera = read_camera(spec.path, media.camera_control);
  if (!camera || camera->error_number != 0) return std::nullopt;
  const CaptureMode mode = choose_mode(*camera, *this);
  const CameraNode node(spec.path, media.camera_control);
  if (start_capture(node, mode)) return std::nullopt;
  if (errno == EBUSY) return "another program is using the camera";
  if (errno != ENOSPC) return std::nullopt;
  return fmt::format(
      "its USB bus has no bandwidth left for {} at {}x{}; use 'format: mjpeg', a "
      "smaller size or rate, or a port of another USB controller",
      name_of_format(mode.format), mode.width, mode.height);
}

}  // namespace edgepipe
