#include "media/cameras/cameras.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>

#include "media/cameras/camera_node.hpp"

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

/// Some drivers never end a list.
constexpr unsigned kLongestList = 256;

template <typename Entry>
std::vector<Entry> list(const CameraNode& node, unsigned long request, Entry query) {
  std::vector<Entry> entries;
  for (unsigned index = 0; index < kLongestList; ++index) {
    Entry entry = query;
    entry.index = index;
    if (!node.ask(request, &entry)) break;
    entries.push_back(entry);
  }
  return entries;
}

template <typename Field>
std::string text_of(const Field& field) {
  const auto* letters = reinterpret_cast<const char*>(&field);
  return {letters, strnlen(letters, sizeof field)};
}

CameraMode mode_of(const CameraNode& node, const v4l2_frmsizeenum& size) {
  v4l2_frmivalenum query{};
  query.pixel_format = size.pixel_format;
  const bool discrete = size.type == V4L2_FRMSIZE_TYPE_DISCRETE;
  query.width = discrete ? size.discrete.width : size.stepwise.max_width;
  query.height = discrete ? size.discrete.height : size.stepwise.max_height;
  CameraMode mode{text_of(size.pixel_format), static_cast<int>(query.width),
                  static_cast<int>(query.height), 0};
  if (!discrete) {
    mode.least_width = static_cast<int>(size.stepwise.min_width);
    mode.least_height = static_cast<int>(size.stepwise.min_height);
  }
  for (const v4l2_frmivalenum& entry : list(node, VIDIOC_ENUM_FRAMEINTERVALS, query)) {
    const bool fixed = entry.type == V4L2_FRMIVAL_TYPE_DISCRETE;
    const v4l2_fract interval = fixed ? entry.discrete : entry.stepwise.min;
    if (interval.numerator == 0) continue;
    const double rate = static_cast<double>(interval.denominator) / interval.numerator;
    if (fixed) mode.rates.push_back(rate);
    mode.fps = std::max(mode.fps, rate);
  }
  return mode;
}

std::vector<CameraMode> modes_of(const CameraNode& node, v4l2_buf_type type) {
  std::vector<CameraMode> modes;
  v4l2_fmtdesc formats{};
  formats.type = type;
  for (const v4l2_fmtdesc& format : list(node, VIDIOC_ENUM_FMT, formats)) {
    v4l2_frmsizeenum sizes{};
    sizes.pixel_format = format.pixelformat;
    for (const v4l2_frmsizeenum& size : list(node, VIDIOC_ENUM_FRAMESIZES, sizes)) {
      modes.push_back(mode_of(node, size));
    }
  }
  return modes;
}

/// Returns false for a node that is no camera.
bool describe_camera(const CameraNode& node, Camera& camera) {
  v4l2_capability facts{};
  if (!node.ask(VIDIOC_QUERYCAP, &facts)) return false;
  const bool of_node = (facts.capabilities & V4L2_CAP_DEVICE_CAPS) != 0;
  const std::uint32_t abilities = of_node ? facts.device_caps : facts.capabilities;
  if ((abilities & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) == 0) return false;
  camera.name = text_of(facts.card);
  camera.is_csi = text_of(facts.driver) == "tegra-video";
  camera.modes = modes_of(node, (abilities & V4L2_CAP_VIDEO_CAPTURE) != 0
                                    ? V4L2_BUF_TYPE_VIDEO_CAPTURE
                                    : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE);
  return true;
}

}  // namespace

std::string describe(const CameraMode& mode) {
  return fmt::format("{}x{}", mode.width, mode.height) +
         (mode.fps > 0 ? fmt::format("@{:.4g}", mode.fps) : "");
}

fs::path stable_path_of(const fs::path& device) {
  std::error_code ignored;
  if (fs::is_symlink(device, ignored)) return device;
  for (const char* links : {"v4l/by-id", "v4l/by-path"}) {
    for (const auto& link : fs::directory_iterator(device.parent_path() / links, ignored)) {
      if (fs::weakly_canonical(link, ignored) == fs::weakly_canonical(device, ignored)) return link;
    }
  }
  return {};
}

std::optional<Camera> read_camera(const fs::path& device, const DeviceControl& control) {
  const CameraNode node(device, control);
  Camera camera{
      .device = device, .stable_path = stable_path_of(device), .error_number = node.error_number()};
  if (camera.error_number == 0 && !describe_camera(node, camera)) return std::nullopt;
  return camera;
}

int control_device(int descriptor, unsigned long request, void* argument) {
  return ioctl(descriptor, request, argument);
}

std::vector<Camera> find_cameras(const fs::path& folder, const DeviceControl& control) {
  std::vector<Camera> cameras;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().string().starts_with("video")) continue;
    if (std::optional camera = read_camera(entry.path(), control)) cameras.push_back(*camera);
  }
  // By number: video2 comes before video10.
  std::ranges::sort(cameras, {}, [](const Camera& camera) {
    return std::pair(camera.device.native().size(), camera.device);
  });
  return cameras;
}

}  // namespace edgepipe
