#include "checkup/stage_checks.hpp"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "checkup/stage_cases.hpp"
#include "outputs/result_json.hpp"
#include "runtime/executor.hpp"

namespace edgepipe {
namespace {

constexpr const char* kOutputs = "output formats";

/// Gradients, hard edges and a little noise: unlike pure noise, it survives a blur. From frame to
/// frame, the noise changes and the lower half moves.
Frame make_picture(VideoFormat format, int frame, Device& device) {
  format.has_alpha = format.pixels == PixelFormat::rgba;
  if (is_yuv(format.pixels)) {
    format.matrix = ColorMatrix::bt709;
    format.range = ColorRange::limited;
  }
  const Canvas canvas = Pool(device).acquire(format);
  std::mt19937 random(format.width + frame);
  for (const Plane& plane : canvas.planes) {
    for (int y = 0; y < plane.height; ++y) {
      for (int i = 0; i < plane.row_samples(); ++i) {
        const int x = i / plane.channels;
        const int gradient = (x + 2 * y + 50 * (i % plane.channels)) % 135;
        const int square =
            ((x + (y < plane.height / 2 ? 0 : 3 * frame)) / 11 + y / 7) % 3 == 0 ? 90 : 0;
        plane.row(y)[i] = static_cast<std::uint8_t>(gradient + square + random() % 32);
        const bool has_spare_bits =
            format.pixels == PixelFormat::i420p10 || format.pixels == PixelFormat::i422p10;
        if (has_spare_bits && i % 2 == 1) plane.row(y)[i] >>= 6;
      }
    }
  }
  return {format, canvas.finished(), {frame, frame * std::chrono::milliseconds(150)}};
}

using Clip = std::vector<Frame>;

Clip make_clip(const VideoFormat& format, Device& device) {
  return {make_picture(format, 0, device), make_picture(format, 1, device),
          make_picture(format, 2, device)};
}

/// Two that span several of the kernels' tiles, and a small odd one in each format that a stage can
/// be given.
std::vector<Clip> make_clips(Device& device) {
  std::vector<Clip> clips{make_clip({PixelFormat::nv12, 770, 394}, device),
                          make_clip({PixelFormat::rgba, 195, 131}, device)};
  for (const std::string_view name : kNames<PixelFormat>) {
    if (named<PixelFormat>(name) <= PixelFormat::gray16)
      clips.push_back(make_clip({named<PixelFormat>(name), 35, 19}, device));
  }
  return clips;
}

/// Those that a plan's first steps unpack, demosaic or tone-map.
std::vector<Clip> make_deep_clips(Device& device) {
  using enum PixelFormat;
  std::vector<Clip> clips;
  for (const PlaneShape size : {PlaneShape{35, 19}, PlaneShape{328, 74}}) {
    const auto add = [&](PixelFormat pixels, int transfer, Sensor sensor) {
      clips.push_back(make_clip({.pixels = pixels,
                                 .width = size.width,
                                 .height = size.height,
                                 .transfer = transfer,
                                 .sensor = sensor},
                                device));
    };
    for (const PixelFormat pixels : {nv12, i420p10, i422p10, p010}) {
      for (const int transfer : {VideoFormat::kBt709, VideoFormat::kPq, VideoFormat::kHlg})
        add(pixels, transfer, {});
    }
    for (const PixelFormat pixels : {gray, gray16, gray16be, packed10, packed12, packed14}) {
      for (const Bayer bayer : {Bayer::none, Bayer::rggb, Bayer::gbrg})
        add(pixels, VideoFormat::kUntagged, {.bayer = bayer, .black_level = 9});
    }
  }
  return clips;
}

/// All that the outputs are given for the last frame: pixels without padding, and results. One
/// frame is enough for a plan that keeps nothing.
std::string process(const Graph& graph, const Clip& clip, Device& device, MemoryMode mode) {
  const Plan plan = make_plan(graph, graph.sources.front().name, clip.front().format, mode);
  const int frames = plan.keeps_state() ? static_cast<int>(clip.size()) : 1;
  Executor executor(plan, device, {.frames_in_flight = frames});
  for (int i = 0; i < frames; ++i) executor.submit(clip[i]);
  FinishedFrame finished;
  for (int i = 0; i < frames; ++i) finished = executor.collect().value_or(FinishedFrame{});
  std::string bytes;
  for (const Frame& frame : finished.outputs) {
    for (const SharedPlane& shared : frame.planes) {
      const ConstPlane& plane = shared.view;
      for (int y = 0; y < plane.height; ++y)
        bytes.append(reinterpret_cast<const char*>(plane.row(y)), plane.row_samples());
    }
  }
  for (const Result& result : finished.results) {
    if (std::holds_alternative<Movement>(result.value) ||
        (result.name == graph.outputs.back().input && graph.outputs.back().results() != nullptr))
      bytes += json_text(json_of(result));
  }
  return bytes;
}

class Comparer {
 public:
  explicit Comparer(Device& device) : device_(device), clips_(make_clips(device)) {}

  void compare(const std::string& name, const std::string& what, const Graph& graph) {
    compare(name, what, graph, clips_);
  }

  void compare(const std::string& name, const std::string& what, const Graph& graph,
               const std::vector<Clip>& clips) {
    Tally* tally = find_named(tallies_, name);
    if (tally == nullptr) tally = &tallies_.emplace_back(Tally{name});
    for (const Clip& clip : clips) {
      const std::string expected = process(graph, clip, *cpu_, MemoryMode::host);
      digest_.add(expected);
      if (!device_.is_gpu()) continue;
      for (const MemoryMode mode : {MemoryMode::mapped, MemoryMode::copy}) {
        ++tally->compared;
        const std::string difference = difference_from(expected, graph, clip, mode);
        if (difference.empty() || ++tally->failed > 1) continue;
        tally->first_failure =
            fmt::format("{} on {} in {} mode: {}", what, describe(clip.front().format),
                        name_of(mode), difference);
      }
    }
  }

  StageChecks results() const {
    StageChecks results{{}, fmt::format("{:016x}", digest_.value())};
    for (const auto& [name, compared, failed, first_failure] : tallies_) {
      if (compared == 0) {
        results.checks.push_back({name, Verdict::skipped, "no GPU to compare with"});
      } else if (failed == 0) {
        results.checks.push_back(
            {name, Verdict::passed, fmt::format("{} results equal the CPU's", compared)});
      } else {
        results.checks.push_back({name, Verdict::failed,
                                  fmt::format("{} of {} results are not the CPU's; first {}",
                                              failed, compared, first_failure)});
      }
    }
    return results;
  }

 private:
  struct Tally {
    std::string name;
    int compared = 0;
    int failed = 0;
    std::string first_failure = {};
  };

  std::string difference_from(const std::string& expected, const Graph& graph, const Clip& clip,
                              MemoryMode mode) {
    try {
      const std::string actual = process(graph, clip, device_, mode);
      if (actual == expected) return "";
      return fmt::format("byte {} of {} differs",
                         std::ranges::mismatch(actual, expected).in1 - actual.begin(),
                         expected.size());
    } catch (const Error& error) {
      return error.what();
    }
  }

  Device& device_;
  std::unique_ptr<Device> cpu_ = open_cpu_device();
  std::vector<Clip> clips_;
  std::vector<Tally> tallies_;
  Digest digest_;
};

}  // namespace

StageChecks check_stages(const Workbench& bench, Device& device) {
  constexpr std::size_t kLongestQuote = 70;
  Comparer comparer(device);
  std::vector<StageCase> cases = stage_cases(bench.path(""));
  std::ranges::stable_sort(cases, {}, &StageCase::type);
  for (const StageCase& row : cases) {
    Overrides ends{{"test://"}, {"null://"}, {}};
    if (row.has_results) ends.outputs.emplace_back("results.jsonl");
    const std::string yaml = row.yaml();
    comparer.compare(row.type,
                     yaml.size() > kLongestQuote ? yaml.substr(0, kLongestQuote) + "..." : yaml,
                     graph_of_stages(yaml, ends));
  }
  for (const char* file : {"a.y4m", "a.png", "a.jpg"}) {
    comparer.compare(kOutputs, file, graph_of_stages("", {{"test://"}, {file}, {}}));
  }
  // Only its measuring is in the source's lane. It moves pixels as `warp` does.
  comparer.compare("stabilize", "stabilize",
                   graph_of_stages("{type: stabilize}", {{"test://"}, {"null://"}, {}}));
  comparer.compare("deep and raw pictures", "no stage",
                   graph_of_stages("", {{"test://"}, {"null://"}, {}}), make_deep_clips(device));
  for (const char* format : {"nv12", "bgr", "gray16"}) {
    comparer.compare(
        kOutputs, format,
        graph_of_stages(
            "", {{"test://"}, {"shm://selftest"}, {fmt::format("output.format={}", format)}}));
  }
  return comparer.results();
}

}  // namespace edgepipe
