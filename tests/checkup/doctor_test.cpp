#include <cerrno>
#include <cstring>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <linux/videodev2.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "checkup/checkup.hpp"
#include "tests/support/stand_ins.hpp"

namespace edgepipe::test {
namespace {

using namespace std::string_literals;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

/// A V4L2 driver. A device's file holds its kind: "usb", "metadata" or "csi".
int stand_in_driver(int descriptor, unsigned long request, void* argument) {
  std::array<char, 16> kind{};
  if (pread(descriptor, kind.data(), kind.size() - 1, 0) < 0) return -1;
  const bool csi = kind.data() == "csi"s;
  if (request == VIDIOC_QUERYCAP) {
    auto& facts = *static_cast<v4l2_capability*>(argument);
    std::strcpy(reinterpret_cast<char*>(facts.driver), csi ? "tegra-video" : "uvcvideo");
    std::strcpy(reinterpret_cast<char*>(facts.card),
                csi ? "vi-output, imx219 9-0010" : "Webcam\x1b[2J");
    facts.capabilities = V4L2_CAP_DEVICE_CAPS | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_META_CAPTURE;
    facts.device_caps = kind.data() == "metadata"s ? V4L2_CAP_META_CAPTURE : V4L2_CAP_VIDEO_CAPTURE;
    return 0;
  }
  if (request == VIDIOC_ENUM_FMT) {
    auto& format = *static_cast<v4l2_fmtdesc*>(argument);
    const std::uint32_t of_usb = format.index == 0 ? V4L2_PIX_FMT_MJPEG : V4L2_PIX_FMT_YUYV;
    format.pixelformat = csi ? V4L2_PIX_FMT_SRGGB10 : of_usb;
    return format.index < (csi ? 1U : 2U) ? 0 : -1;
  }
  if (request == VIDIOC_ENUM_FRAMESIZES) {
    auto& size = *static_cast<v4l2_frmsizeenum*>(argument);
    size.type = V4L2_FRMSIZE_TYPE_DISCRETE;
    size.discrete = {1280 / (size.index + 1), 720 / (size.index + 1)};
    return size.index < 2 ? 0 : -1;
  }
  auto& interval = *static_cast<v4l2_frmivalenum*>(argument);
  const bool slow = interval.pixel_format == V4L2_PIX_FMT_YUYV && interval.width == 1280;
  interval.type = V4L2_FRMIVAL_TYPE_DISCRETE;
  interval.discrete = interval.index == 0 || slow ? v4l2_fract{2, 15} : v4l2_fract{1001, 30000};
  return interval.index < 2 ? 0 : -1;
}

/// A CPU that answers as a GPU with this many SMs would.
class Gpu final : public Device {
 public:
  explicit Gpu(int multiprocessors) : multiprocessors_(multiprocessors) {}
  std::string name() const override { return "Orin"; }
  MemoryMode preferred_memory_mode() const override { return MemoryMode::mapped; }
  std::optional<GpuFacts> gpu_facts() const override {
    return GpuFacts{multiprocessors_, "8.7", 0, "", ""};
  }
  Memory allocate(std::size_t /*bytes*/, MemoryKind /*kind*/) override { return {}; }
  bool can_read(const void* /*address*/) const override { return false; }
  Memory register_memory(const Memory& /*pages*/, std::size_t /*bytes*/) override { return {}; }
  std::shared_ptr<const EglImage> register_image(void* /*handle*/) override { return {}; }
  std::unique_ptr<Stream> create_stream() override { return {}; }
  std::unique_ptr<DeviceEvent> create_event(EventUse /*use*/) override { return {}; }

 private:
  int multiprocessors_;
};

class Doctor : public StandIns {
 protected:
  /// A board with nothing wrong, read from files like a Jetson's.
  Checkup jetson(const std::string& part,
                 const std::string& release = "R36 (release), REVISION: 4.3") const {
    write("proc/device-tree/model", "NVIDIA Jetson Orin Developer Kit\0"s);
    write("proc/device-tree/compatible",
          "nvidia,p3768-0000+" + part + "\0nvidia,"s + part + "\0nvidia,tegra234\0"s);
    write("etc/nv_tegra_release",
          "# " + release + ", GCID: 38968081, BOARD: generic, EABI: aarch64\n# KERNEL\n");
    write("etc/nvpmodel.conf",
          "# < POWER_MODEL ID=9 NAME=OLD >\n< POWER_MODEL ID=0 NAME=15W >\nCPU_ONLINE CORE_0 1\n"
          "< POWER_MODEL ID=2 NAME=MAXN_SUPER >\n< POWER_MODEL ID=3 NAME=7W >\n");
    write("var/lib/nvpmodel/status", "pmode:0003 fmode:quiet");
    Checkup checkup;
    checkup.board = read_board(path(""));
    checkup.device = std::make_shared<Gpu>(8);
    checkup.groups = {{"video", Membership::member}, {"render", Membership::member}};
    return checkup;
  }

  static std::vector<std::string> problems(const Checkup& checkup) {
    std::vector<std::string> lines;
    for (const auto& [what, remedy] : problems_of(checkup))
      lines.push_back(fmt::format("{} => {}", what, remedy));
    return lines;
  }
};

TEST_F(Doctor, ReadsModuleJetPackAndPowerMode) {
  EXPECT_FALSE(read_board(path("")));
  const Checkup nano = jetson("p3767-0005");
  EXPECT_EQ(
      to_json(nano)["jetson"].dump(),
      R"({"module":"Orin Nano 8GB","model":"NVIDIA Jetson Orin Developer Kit","jetpack":"6.2",)"
      R"("l4t":"36.4.3","power_mode":"7W","power_modes":["15W","MAXN_SUPER","7W"]})");
  EXPECT_THAT(to_text(nano),
              testing::ContainsRegex("module +Orin Nano 8GB\n.*JetPack +6.2 .L4T 36.4.3.\n"
                                     " +power mode +7W, of .*Orin: 8 SMs.*No problems"));
  EXPECT_EQ(to_json(jetson("p3701-0005", "R39 (release), REVISION: 2.0"))["jetson"]["jetpack"],
            "7.2");
  const auto unknown = to_json(jetson("p9999-0000", "nonsense"))["jetson"];
  EXPECT_TRUE(unknown["module"].is_null() && unknown["jetpack"].is_null());
}

TEST_F(Doctor, GivesEachProblemItsRemedy) {
  Checkup checkup = jetson("p3701-0005", "R35 (release), REVISION: 4.1");
  checkup.groups = {{"video", Membership::none}, {"render", Membership::after_login}};
  checkup.display = "localhost:10.0";
  checkup.codecs = {{VideoCodec::h264, false, true},
                    {VideoCodec::h264, true, false, "", false, "missing"}};
  checkup.cameras = {{.device = "/dev/video0", .is_csi = true},
                     {.device = "/dev/video1", .error_number = EACCES}};
  const auto line = [](const char* pattern) { return testing::ContainsRegex(pattern); };
  EXPECT_THAT(
      problems(checkup),
      ElementsAre(line("group video.* => .*usermod -aG video"), line("group render => log out"),
                  line("L4T 35.4.1 is older.* => flash JetPack 6"),
                  line("DISPLAY.* => .*unset DISPLAY"),
                  line("8 of the GPU's 16 SMs.* => .*nvpmodel -m 2"),
                  line("no H.264 hardware decoder.* => install nvidia-l4t-gstreamer"),
                  line("no H.264 software encoder.* => .*gstreamer1.0-plugins-ugly"),
                  line("/dev/video1 cannot be opened: Permission denied => join"),
                  line("Argus.* => .*restart nvargus-daemon")));
}

TEST_F(Doctor, KnowsThatANanoHasNoEncoder) {
  const CodecTrial failed{VideoCodec::h264, true, true, "", false, "Cannot identify device"};
  Checkup checkup = jetson("p3767-0003");
  checkup.codecs = {failed};
  EXPECT_THAT(problems(checkup), ElementsAre());
  EXPECT_THAT(to_text(checkup), HasSubstr("none in this module"));
  checkup = jetson("p3767-0000");
  checkup.codecs = {failed};
  EXPECT_THAT(problems(checkup), ElementsAre(HasSubstr("Cannot identify device")));
}

TEST_F(Doctor, ListsCamerasWithTheirModes) {
  Checkup checkup = jetson("p3767-0000");
  write("dev/video10", "usb");
  write("dev/video11", "metadata");
  write("dev/video2", "csi");
  succeed("mkdir -p dev/v4l/by-id dev/video12 && ln -s ../../video10 dev/v4l/by-id/usb-webcam");
  checkup.cameras = find_cameras(path("dev"), stand_in_driver);
  EXPECT_THAT(to_text(checkup),
              testing::ContainsRegex("video2 vi-output, imx219 9-0010 .CSI.\n"
                                     " +RG10 1280x720@29.97 640x360@29.97\n"
                                     ".*video10 Webcam.x1b.2J\n.*by-id/usb-webcam\n"
                                     " +MJPG 1280x720@29.97 640x360@29.97\n"
                                     " +YUYV 1280x720@7.5 640x360@29.97\n"
                                     ".*video12 Is a directory\n\n"));
  EXPECT_EQ(to_json(checkup)["cameras"].size(), 3);
  EXPECT_EQ(to_json(checkup)["cameras"][1]["modes"][2].dump(),
            R"({"format":"YUYV","width":1280,"height":720,"fps":7.5})");
}

TEST_F(Doctor, TriesEachCodecForReal) {
  const auto examine = [&](const Machine& machine) {
    const json checkup = json::parse(succeed(edgepipe_on(machine) + "doctor --json"));
    ledger();
    std::string summary;
    for (const json& trial : checkup["codecs"]) {
      summary += trial["works"] ? trial["element"].get<std::string>() : "-";
      summary += trial["nvmm"] ? "* " : " ";
    }
    return summary + checkup["problems"].dump();
  };
  EXPECT_THAT(examine({}), testing::StartsWith("nvv4l2h264enc* x264enc nvv4l2decoder* avdec_h264 "
                                               "nvv4l2h265enc* x265enc - avdec_h265 ["));
  EXPECT_THAT(
      examine({"start encoder,RegisterImage"}),
      testing::AllOf(testing::StartsWith("- x264enc nvv4l2decoder avdec_h264 - x265enc"),
                     HasSubstr("nvv4l2h264enc does not work (Cannot identify device)"),
                     HasSubstr("with the H.264 hardware decoder, the CPU copies each frame")));
  succeed("rm ../plugins/libgstx265.so");
  EXPECT_THAT(examine({.plugin = "none"}),
              HasSubstr("no H.265 software encoder works: GStreamer's 'x265enc'"));
}

TEST_F(Doctor, FailsIfItsReportCannotBeWritten) {
  const Finished finished = shell("edgepipe doctor >/dev/full");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("cannot write to standard output: No space left"));
}

TEST_F(Doctor, SaysWhyThereIsNoGpu) {
  EXPECT_THAT(succeed("CUDA_VISIBLE_DEVICES= edgepipe doctor"),
              testing::ContainsRegex(
                  "memory mode +host.*Problems\n.*the stages run on the CPU: .*\n +remedy: "));
}

}  // namespace
}  // namespace edgepipe::test
