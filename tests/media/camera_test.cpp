// V4L2 cameras, against a stand-in driver. The virtual machine's test has a real one.

#include <cstring>
#include <map>

#include <gmock/gmock.h>
#include <linux/videodev2.h>

#include "sources/cameras/camera_setup.hpp"
#include "sources/source.hpp"
#include "tests/support/process.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

SourceSpec camera_spec(const std::string& keys, const std::string& uri = "/dev/video0") {
  return graph_of("sources: {cam: {uri: '" + uri + "', " + keys + "}}", {}).sources[0];
}

V4l2Settings v4l2_settings(const std::string& keys) {
  return dynamic_cast<const V4l2Settings&>(*camera_spec(keys).settings);
}

/// A webcam on USB 2: uncompressed, its large sizes are slow.
const Camera kWebcam{.device = "/dev/video0",
                     .modes = {{"YUYV", 1920, 1080, 5, {5}},
                               {"YUYV", 1280, 720, 10, {10, 5}},
                               {"YUYV", 640, 480, 30, {30, 15, 5}},
                               {"MJPG", 3840, 2160, 30, {30}},
                               {"MJPG", 1920, 1080, 60, {60, 29.97, 15}},
                               {"MJPG", 640, 480, 30, {30}},
                               {"H264", 1920, 1080, 30, {30}}}};

std::string chosen(const Camera& camera, const std::string& keys) {
  const CaptureMode mode = choose_mode(camera, v4l2_settings(keys));
  return mode.format + " " + describe(CameraMode{"", mode.width, mode.height, mode.fps});
}

TEST(CameraModes, TheBestIsTheLargestFluentOneUpToFullHd) {
  EXPECT_EQ(chosen(kWebcam, ""), "MJPG 1920x1080@29.97");
  EXPECT_EQ(chosen(kWebcam, "width: 640"), "YUYV 640x480@30");
  EXPECT_EQ(chosen(kWebcam, "format: yuyv"), "YUYV 640x480@30");
  EXPECT_EQ(chosen(kWebcam, "fps: 5"), "YUYV 1920x1080@5");
  EXPECT_EQ(chosen(kWebcam, "fps: 60"), "MJPG 1920x1080@60");
  EXPECT_EQ(chosen(kWebcam, "height: 2160"), "MJPG 3840x2160@30");
  EXPECT_EQ(chosen(kWebcam, "width: 1280"), "YUYV 1280x720@10");
}

TEST(CameraModes, ARangeGivesAnySizeWithinIt) {
  const Camera grabber{.device = "/dev/video0", .modes = {{"UYVY", 4096, 2160, 60, {}, 64, 64}}};
  EXPECT_EQ(chosen(grabber, ""), "UYVY 1920x1080@30");
  EXPECT_EQ(chosen(grabber, "width: 800, height: 600, fps: 12"), "UYVY 800x600@12");
}

TEST(CameraModes, OneThatIsNotThereGetsTheList) {
  EXPECT_THAT([] { chosen(kWebcam, "width: 1280, fps: 30"); },
              ThrowsMessage<Error>(HasSubstr("it has yuyv 1920x1080@5, yuyv 1280x720@10")));
  const Camera sensor{.device = "/dev/video0", .is_csi = true, .modes = {{"RG10", 1920, 1080, 30}}};
  EXPECT_THAT([&] { chosen(sensor, ""); }, ThrowsMessage<Error>(HasSubstr("use csi://0")));
}

class StandInCamera : public Workspace {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    write("video0", "");
  }

  SourceSpec spec(const std::string& keys) const {
    return camera_spec(keys, "v4l2://" + path("video0").string());
  }

  static int refuse(int error_number) {
    errno = error_number;
    return -1;
  }

  const DeviceControl driver = [this](int /*descriptor*/, unsigned long request, void* argument) {
    switch (request) {
      case VIDIOC_QUERYCAP:
        static_cast<v4l2_capability*>(argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE;
        return 0;
      case VIDIOC_ENUM_FMT:
        static_cast<v4l2_fmtdesc*>(argument)->pixelformat = V4L2_PIX_FMT_YUYV;
        return static_cast<v4l2_fmtdesc*>(argument)->index == 0 ? 0 : -1;
      case VIDIOC_ENUM_FRAMESIZES:
        static_cast<v4l2_frmsizeenum*>(argument)->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        static_cast<v4l2_frmsizeenum*>(argument)->discrete = {1920, 1080};
        return static_cast<v4l2_frmsizeenum*>(argument)->index == 0 ? 0 : -1;
      case VIDIOC_ENUM_FRAMEINTERVALS: return -1;
      case VIDIOC_S_CTRL: {
        const auto [id, value] = *static_cast<v4l2_control*>(argument);
        if (!controls.contains(id)) return refuse(EINVAL);
        controls[id] = value;
        return 0;
      }
      case VIDIOC_STREAMON: return refuse(start_error);
      default: return 0;
    }
  };

  std::map<std::uint32_t, int> controls;
  int start_error = EIO;
};

TEST_F(StandInCamera, ARefusalToStartNamesItsTrueCause) {
  MediaContext context{*cpu_backend().device};
  context.camera_control = driver;
  const auto open = [&] { open_source(spec(""), context); };
  start_error = ENOSPC;
  EXPECT_THAT(open,
              ThrowsMessage<Error>(HasSubstr(
                  "no bandwidth left for yuyv at 1920x1080; use 'format: mjpeg', a smaller")));
  start_error = EBUSY;
  EXPECT_THAT(open, ThrowsMessage<Error>(HasSubstr("another program is using the camera")));
  std::filesystem::remove(path("video0"));
  EXPECT_THAT(open, ThrowsMessage<Error>(HasSubstr("there is no such camera; plug it in")));
}

TEST_F(StandInCamera, GetsItsControlsInTheDriversUnits) {
  controls = {{V4L2_CID_EXPOSURE_AUTO, -1},
              {V4L2_CID_EXPOSURE_ABSOLUTE, -1},
              {V4L2_CID_GAIN, -1},
              {V4L2_CID_HFLIP, 1},
              {V4L2_CID_VFLIP, 0}};
  prepare_camera(path("video0"), v4l2_settings("exposure: 12.5ms, gain: 40, flip: vertical"),
                 driver);
  EXPECT_EQ(controls, (std::map<std::uint32_t, int>{{V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL},
                                                    {V4L2_CID_EXPOSURE_ABSOLUTE, 125},
                                                    {V4L2_CID_GAIN, 40},
                                                    {V4L2_CID_HFLIP, 0},
                                                    {V4L2_CID_VFLIP, 1}}));
  prepare_camera(path("video0"), v4l2_settings(""), driver);
  EXPECT_EQ(controls[V4L2_CID_EXPOSURE_AUTO], V4L2_EXPOSURE_AUTO);

  controls.clear();
  EXPECT_THAT([&] { prepare_camera(path("video0"), v4l2_settings("flip: both"), driver); },
              ThrowsMessage<Error>(HasSubstr("the camera cannot set 'flip'")));
}

TEST_F(StandInCamera, IsKnownByItsSerialNumberOrElseItsPort) {
  succeed("mkdir -p v4l/by-id v4l/by-path; ln -s ../../video0 v4l/by-path/usb-port-2");
  EXPECT_EQ(stable_path_of(path("video0")), path("v4l/by-path/usb-port-2"));
  succeed("ln -s ../../video0 v4l/by-id/usb-serial-7; ln -s ../../video1 v4l/by-id/other");
  EXPECT_EQ(stable_path_of(path("video0")), path("v4l/by-id/usb-serial-7"));
  EXPECT_EQ(stable_path_of(path("v4l/by-path/usb-port-2")), path("v4l/by-path/usb-port-2"));
}

}  // namespace
}  // namespace edgepipe::test
