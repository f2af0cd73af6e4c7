// V4L2 cameras, against a stand-in driver. The virtual machine's test has a real one.

#include <cstring>
#include <deque>
#include <map>

#include <gmock/gmock.h>
#include <linux/videodev2.h>

#include "sources/cameras/camera_setup.hpp"
#include "sources/cameras/raw_formats.hpp"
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

TEST(CameraModes, RawOnesAreTakenIfAskedForOrAlone) {
  const Camera thermal{.device = "/dev/video0",
                       .modes = {{"Y16 ", 640, 512, 60}, {"UYVY", 320, 256, 9}}};
  EXPECT_EQ(chosen(thermal, ""), "UYVY 320x256@9");
  EXPECT_EQ(chosen(thermal, "format: gray16"), "Y16  640x512@30");
  const Camera sensor{
      .device = "/dev/video0",
      .modes = {{"RGGB", 640, 480, 30}, {"pRCC", 640, 480, 30}, {"RG10", 640, 480, 30}}};
  EXPECT_EQ(chosen(sensor, ""), "pRCC 640x480@30");
  EXPECT_EQ(chosen(sensor, "bits: 10"), "RG10 640x480@30");
}

TEST(CameraModes, RawFormatsHaveTheKernelsLetters) {
  for (const auto& [code, expected] :
       std::map<std::uint32_t, std::string>{{V4L2_PIX_FMT_GREY, "gray 8"},
                                            {V4L2_PIX_FMT_Y10, "gray16 10"},
                                            {V4L2_PIX_FMT_Y16_BE, "gray16be 16"},
                                            {V4L2_PIX_FMT_Y10P, "packed10 10"},
                                            {V4L2_PIX_FMT_SBGGR8, "gray bggr 8"},
                                            {V4L2_PIX_FMT_SGRBG10, "gray16 grbg 10"},
                                            {V4L2_PIX_FMT_SGBRG12, "gray16 gbrg 12"},
                                            {V4L2_PIX_FMT_SGRBG14, "gray16 grbg 14"},
                                            {V4L2_PIX_FMT_SBGGR16, "gray16 bggr 16"},
                                            {V4L2_PIX_FMT_SGRBG10P, "packed10 grbg 10"},
                                            {V4L2_PIX_FMT_SGBRG12P, "packed12 gbrg 12"},
                                            {V4L2_PIX_FMT_SRGGB14P, "packed14 rggb 14"}}) {
    const VideoFormat raw =
        raw_format_of({reinterpret_cast<const char*>(&code), 4}).value_or(VideoFormat{});
    EXPECT_EQ(describe(raw) + " " + std::to_string(raw.sensor.bits), "0x0 " + expected);
  }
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

TEST_F(StandInCamera, APackedMosaicComesInOurMemoryWithTheDriversStride) {
  constexpr int kStride = 2432;
  std::deque<v4l2_buffer> queued;
  int frames = 0;
  MediaContext context{*cpu_backend().device};
  context.camera_control = [&](int descriptor, unsigned long request, void* argument) {
    auto* buffer = static_cast<v4l2_buffer*>(argument);
    const int result = request == VIDIOC_STREAMON ? 0 : driver(descriptor, request, argument);
    if (request == VIDIOC_ENUM_FMT)
      static_cast<v4l2_fmtdesc*>(argument)->pixelformat = V4L2_PIX_FMT_SGRBG10P;
    if (request == VIDIOC_S_FMT) {
      static_cast<v4l2_format*>(argument)->fmt.pix.bytesperline = kStride;
      static_cast<v4l2_format*>(argument)->fmt.pix.sizeimage = kStride * 1080;
    }
    if (request == VIDIOC_QBUF) queued.push_back(*buffer);
    if (request != VIDIOC_DQBUF) return result;
    *buffer = queued.front();
    queued.pop_front();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): V4L2 has it as a number.
    std::memset(reinterpret_cast<void*>(buffer->m.userptr), 77, buffer->length);
    buffer->bytesused = ++frames == 1 ? kStride : buffer->length;  // The first is cut off.
    buffer->timestamp.tv_sec = frames;
    return 0;
  };
  const std::unique_ptr<Source> source = open_source(spec("black_level: 64"), context);
  const Frame frame = source->read().value_or(Frame{});
  EXPECT_EQ(describe(frame.format), "1920x1080 packed10 grbg");
  EXPECT_EQ(frame.format.sensor.black_level, 64);
  const ConstPlane& plane = frame.planes.at(0).view;
  EXPECT_EQ(std::tuple(plane.row_samples(), plane.stride, plane.row(1079)[2399]),
            std::tuple(2400, kStride, 77));
  EXPECT_EQ(source->status().counts.damaged, 1);
  EXPECT_EQ(source->status().counts.cpu_copied_bytes, 0U);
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
