// FFmpeg writes files of many shapes, and edgepipe has to show of each what FFmpeg does.

#include <cmath>
#include <filesystem>
#include <random>
#include <regex>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/clips.hpp"

namespace edgepipe::test {
namespace {

/// The commands that make one file.
class RandomFile {
 public:
  explicit RandomFile(unsigned seed) : random_(seed) {
    struct Codec {
      std::string options;
      std::vector<std::string> containers;
    };
    const int gop = pick({1, 5, 12, 30});
    const int b_frames = pick({0, 1, 3});
    const int is_open = pick({0, 1});
    const Codec h264{
        fmt::format("libx264 -x264-params "
                    "keyint={}:bframes={}:open-gop={}:b-adapt=0:scenecut=0:slices={}{}",
                    gop, b_frames, is_open, pick({1, 3}), is_open == 1 ? ":repeat-headers=1" : ""),
        {"mp4", "mp4", "mp4", "mov", "mkv", "mkv", "ts", "m2ts", "flv", "avi", "vob", "h264"}};
    const Codec h265{fmt::format("libx265 -x265-params "
                                 "log-level=0:keyint={}:min-keyint={}:bframes={}:open-gop={}:b-"
                                 "adapt=0:scenecut=0:pools=none",
                                 gop, gop, b_frames, is_open),
                     {"mp4", "mp4", "mov", "mkv", "ts", "hevc"}};
    const std::string shape = fmt::format(" -g {} -bf {}", gop + 3, b_frames);
    const auto codec = pick<Codec>(
        {h264,
         h264,
         h264,
         h264,
         h265,
         h265,
         {"mpeg2video" + shape, {"ts", "mpg", "vob", "mkv", "mov"}},
         {"mpeg4" + shape, {"avi", "mp4", "mkv", "3gp"}},
         {fmt::format("libvpx -g {}", gop), {"webm", "ivf"}},
         {fmt::format("libvpx-vp9 -speed 8 -g {}", gop), {"webm", "mp4", "ivf"}},
         pick<Codec>({{fmt::format("libaom-av1 -cpu-used 8 -g {}", gop), {"mp4", "mkv", "ivf"}},
                      {"mjpeg -pix_fmt yuvj420p", {"avi", "mov", "mkv"}},
                      {"libtheora", {"ogv"}},
                      {"wmv2", {"wmv"}},
                      {"ffv1", {"mkv"}}})});
    const std::string container = pick(codec.containers);
    name = "in." + container;
    const bool is_mp4 = container == "mp4" || container == "mov";
    const bool has_any_times = is_mp4 || contains({"mkv", "webm", "ts", "flv"}, container);

    const auto rate = pick<std::string>({"25", "30000/1001", "24"});
    const bool has_gaps =
        has_any_times && !codec.options.starts_with("mpeg2") && pick({0, 0, 0, 1}) == 1;
    command = fmt::format(
        "ffmpeg -v error -y -f lavfi -i 'testsrc2=s={}:r={}:d=2,noise=alls=9:allf=t' {} -c:v {} "
        "{} ",
        pick<std::string>({"176x144", "192x146"}), rate,
        has_any_times && pick({0, 1}) == 1 ? "-f lavfi -i sine=d=2:r=48000" : "", codec.options,
        has_gaps ? "-vf \"select='lt(mod(n,7),5)'\" -vsync vfr" : "");
    if (has_any_times && pick({0, 1}) == 1) {
      const std::string whole = is_mp4 || container == "ts" ? "whole.mp4" : "whole." + container;
      command += fmt::format("{0} && ffmpeg -v error -y -ss {1} -i {0} -t {2} -c copy ", whole,
                             pick({0.13, 0.5, 0.77}), pick({1.01, 1.2, 5.0}));
    }
    if (has_any_times)
      command += fmt::format("-output_ts_offset {} ", pick({0.0, 0.0, 0.7, 4000.0}));
    if (is_mp4) {
      command += pick<std::string>({"", "", "-movflags faststart ", "-movflags frag_keyframe ",
                                    "-movflags frag_keyframe+empty_moov ",
                                    "-movflags empty_moov -frag_duration 300000 ",
                                    "-movflags negative_cts_offsets ", "-use_editlist 0 "});
    }
    if (container == "mkv" && pick({0, 1}) == 1 && !codec.options.starts_with("libaom"))
      command += "-live 1 ";
    command += name;
  }

  std::string name;
  std::string command;

 private:
  /// The standard's distributions differ between libraries.
  template <typename Item>
  Item pick(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return pick(std::vector(items));
  }

  std::mt19937 random_;
};

/// MPEG-2, MPEG-4, WMV and JPEG leave the rounding of their transform to the decoder, and FFmpeg's
/// differs between x86-64 and arm64. Only a cross build compares one with the other.
int rounding_between_cpus(const RandomFile& file) {
  const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const bool is_open = std::regex_search(file.command, std::regex("-c:v (mpeg|wmv|mjpeg)"));
  return is_open && std::filesystem::exists(programs / "emulated") ? 1 : 0;
}

class RandomFiles : public Clips, public testing::WithParamInterface<std::tuple<std::string, int>> {
 protected:
  void SetUp() override {
    Clips::SetUp();
    Backend backend{};
    choose_backend(std::get<0>(GetParam()), backend);
    write("times.yaml", "stages: [{type: histogram}]");
  }

  struct Shown {
    std::vector<std::string> frames;
    std::vector<double> times;
  };

  Shown by_ffmpeg(const std::string& file) const {
    std::istringstream lines(
        succeed("ffmpeg -v fatal -i " + file +
                " -an -vsync passthrough -y -f rawvideo expected.raw"
                " && ffprobe -v fatal -select_streams v -of default=nw=1:nk=1 -show_entries "
                "frame=best_effort_timestamp_time " +
                file));
    Shown shown;
    for (std::string line; std::getline(lines, line);)
      shown.times.push_back(line == "N/A" ? NAN : std::stod(line));
    const std::string raw = read("expected.raw");
    for (std::size_t i = 0; i < shown.times.size(); ++i) {
      const std::size_t bytes = raw.size() / shown.times.size();
      shown.frames.push_back(raw.substr(i * bytes, bytes));
    }
    return shown;
  }

  Shown by_edgepipe(const std::string& arguments, std::size_t frame_bytes) const {
    const Finished finished =
        shell(fmt::format("edgepipe run times.yaml --overwrite --no-audio --device {} -o "
                          "input=out.y4m -o out.jsonl {}",
                          std::get<0>(GetParam()) == "cpu" ? "cpu" : "cuda", arguments));
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, testing::Not(testing::HasSubstr("warning")));
    Shown shown;
    for (const nlohmann::json& record : read_json_lines("out.jsonl"))
      shown.times.push_back(record["time"]);
    const std::string y4m = read("out.y4m");
    for (std::size_t at = y4m.find('\n') + 7; at < y4m.size(); at += frame_bytes + 6)
      shown.frames.push_back(y4m.substr(at, frame_bytes));
    return shown;
  }

  /// Expects FFmpeg's frames from this one on.
  static void expect_same(const Shown& ours, const Shown& theirs, std::size_t first, int rounding) {
    const auto is_near = [&](std::uint8_t a, std::uint8_t b) {
      return std::abs(a - b) <= rounding;
    };
    ASSERT_EQ(ours.frames.size(), theirs.frames.size() - first);
    for (std::size_t i = 0; i < ours.frames.size(); ++i) {
      ASSERT_TRUE(std::ranges::equal(ours.frames[i], theirs.frames[first + i], is_near))
          << "frame " << i;
      const double time = theirs.times[first + i] - theirs.times[first];
      // Where FFmpeg finds none, the frame has to follow the one before at the stream's rate.
      if (std::isnan(time) && i > 0) {
        ASSERT_NEAR(ours.times[i] - ours.times[i - 1], 0.0375, 0.005) << "frame " << i;
      } else if (i > 0) {
        ASSERT_NEAR(ours.times[i], time, 0.0001) << "frame " << i;
      }
    }
  }
};

TEST_P(RandomFiles, GiveFfmpegsFramesAtItsTimes) {
  constexpr int kFilesInEachPart = 15;
  const int first_seed = std::get<1>(GetParam()) * kFilesInEachPart;
  for (int seed = first_seed; seed < first_seed + kFilesInEachPart; ++seed) {
    const RandomFile file(seed);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, file.command));
    succeed(file.command);
    const Shown theirs = by_ffmpeg(file.name);
    ASSERT_GT(theirs.frames.size(), 3);
    const Shown whole = by_edgepipe("-i " + file.name, theirs.frames[0].size());
    expect_same(whole, theirs, 0, rounding_between_cpus(file));
    if (whole.times.size() != theirs.times.size()) continue;

    const std::size_t first = theirs.frames.size() - 3;
    const std::string start = fmt::format(" --start {:.4f}", whole.times[first] - 0.01);
    SCOPED_TRACE(start);
    expect_same(by_edgepipe("-i " + file.name + start, theirs.frames[0].size()), theirs, first,
                rounding_between_cpus(file));
  }
}

INSTANTIATE_TEST_SUITE_P(, RandomFiles,
                         testing::Combine(testing::Values("cpu", "cuda"), testing::Range(0, 8)),
                         [](const testing::TestParamInfo<RandomFiles::ParamType>& info) {
                           return fmt::format("{}_{}", std::get<0>(info.param),
                                              std::get<1>(info.param));
                         });

}  // namespace
}  // namespace edgepipe::test
