// The optimiser changes no byte, whatever the graph.

#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "checkup/stage_cases.hpp"
#include "checkup/workbench.hpp"
#include "stages/support/filter.hpp"
#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

/// A pipeline with branches, dead ends and several outputs, and a picture's format for it.
class RandomGraph {
 public:
  RandomGraph(unsigned seed, int largest_side) : random_(seed) {
    format = make_format(one_in(2) ? PixelFormat::nv12 : static_cast<PixelFormat>(below(8)),
                         1 + below(largest_side), 1 + below(largest_side / 2));
    if (one_in(10)) format.orientation = Orientation::of_quarter_turns(below(4));
    format.is_interlaced = one_in(20);
    const char* privacy = one_in(8) ? ", privacy: [[[0.1, 0.1], [0.7, 0.2], [0.4, 0.8]]]" : "";
    yaml = fmt::format("sources: {{input: {{uri: 'test://'{}}}}}\nstages:\n", privacy);
    for (const std::size_t count = 2 + below(8); names_.size() < count;) try_a_stage();
    for (int i = below(3); i >= 0; --i)
      add_output(i == 0 && !one_in(6) ? names_.back() : any_of(names_));
    snapshot = {any_of(names_), static_cast<std::size_t>(below(3))};
  }

  Graph graph(bool is_optimized) const {
    return graph_of(
        yaml, {.inputs = {}, .outputs = outputs, .settings = {}, .no_optimize = !is_optimized});
  }

  VideoFormat format;
  std::string yaml;
  std::vector<std::string> outputs;
  SnapshotRequest snapshot;

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool one_in(int chances) { return below(chances) == 0; }

  template <typename Item>
  Item any_of(const std::vector<Item>& items) {
    return items[below(static_cast<int>(items.size()))];
  }

  StageCase any_crop(const VideoFormat& picture) {
    const int step = one_in(2) ? 16 : 2;
    const int x = below(picture.width) / 2 / step * step;
    const int y = below(picture.height) / 4 * 2;
    const int width = 1 + below(picture.width - x);
    return {"crop", fmt::format("x: {}, y: {}, width: {}, height: {}", x, y, width,
                                1 + below(picture.height - y))};
  }

  /// Half are of the kinds that the optimiser moves.
  StageCase any_stage(const VideoFormat& picture) {
    static const Workbench kFolder(NvmmUse::cached);
    static const std::vector<StageCase> kCases = stage_cases(kFolder.path(""));
    const int number = below(250);
    switch (below(14)) {
      case 0: return {"levels", fmt::format("gamma: {}", 0.5 + number / 100.0)};
      case 1:
        return {"levels",
                any_of<std::string>({"gamma: 1", "saturation: 0.6", "black: 20, saturation: 2"})};
      case 2: return {"equalize"};
      case 3: return {"histogram", "", true};
      case 4: return {"threshold", fmt::format("value: {}", number)};
      case 5: return any_crop(picture);
      case 6:
        return {"resize", fmt::format("width: {}, height: {}", 1 + picture.width * number / 170,
                                      1 + picture.height * number / 200)};
      case 7: return {"blend"};
      default: return any_of(kCases);
    }
  }

  void try_a_stage() {
    const std::string input = one_in(5) ? any_of(names_) : names_.back();
    const StageCase stage = any_stage(formats_.contains(input) ? formats_[input] : format);
    if (stage.parameters.starts_with("input:")) return;
    const std::string name = fmt::format("s{}", names_.size());
    const std::string line =
        fmt::format("  - {{name: {}, type: {}, input: {}, {}}}\n", name, stage.type,
                    stage.type == "blend" ? fmt::format("[{}, {}]", input, any_of(names_)) : input,
                    stage.parameters);
    try {
      const Graph longer = graph_of(yaml + line, {{}, {"null://"}, {}});
      formats_[name] = plan_of(longer, format, MemoryMode::host).stages.back().picture.format;
    } catch (const UsageError&) {
      return;  // It does not suit that picture.
    }
    yaml += line;
    names_.push_back(name);
    if (stage.has_results && !one_in(4)) outputs.push_back(fmt::format("{0}={0}.jsonl", name));
  }

  void add_output(const std::string& input) {
    const auto uri =
        any_of<std::string>({"null://", "null://", "{}.mp4", "{}.png", "{}.y4m", "shm://{}"});
    outputs.push_back(input + "=" +
                      fmt::format(fmt::runtime(uri), fmt::format("o{}", outputs.size())));
  }

  std::mt19937 random_;
  std::vector<std::string> names_{"input"};
  std::map<std::string, VideoFormat> formats_;
};

class RandomGraphs : public OnBackend {
 protected:
  void expect_equal_to_plain(int graphs, int largest_side) {
    for (int seed = 0; seed < graphs && !HasFailure(); ++seed) {
      const RandomGraph random(seed + 1000 * largest_side, largest_side);
      SCOPED_TRACE(fmt::format("seed {}: {} to {}\n{}", seed, describe(random.format),
                               join(random.outputs), random.yaml));
      compare(random, seed % 3 == 0 ? seed % 7 : 0);
    }
    // Or the graphs would prove nothing of that pass.
    EXPECT_THAT(seen_, testing::ElementsAre("after", "before", "counts", "joined", "replayed",
                                            "reused", "view"));
  }

 private:
  void compare(const RandomGraph& random, int padding) {
    std::vector<Image> clip;
    for (int frame = 1; frame <= 5; ++frame)
      clip.push_back(frame % 2 == 0 ? noise(random.format, frame) : scene(random.format, frame));
    const Graph optimized = random.graph(true);
    const Graph plain = random.graph(false);
    const Plan plan = plan_of(optimized, random.format, backend.mode);
    note_what_was_done(plan);
    if (backend.mode != MemoryMode::host) expect_no_race(plan);

    std::vector<Outcome> actual = backend.process_all(optimized, clip, padding, random.snapshot);
    // A stage that nothing reads runs only for snapshots, and so has seen no earlier frame.
    if (plan.keeps_state() && random.snapshot.frame > 0)
      actual[random.snapshot.frame].images.erase("snapshot");
    expect_same(actual, backend.process_all(plain, clip, padding, random.snapshot));
    if (backend.device->is_gpu())
      expect_same(actual, cpu_backend().process_all(plain, clip, 0, random.snapshot));
  }

  /// Equal bytes may be luck. What all frames write must be used in one batch, which takes turns.
  static void expect_no_race(const Plan& plan) {
    std::map<std::string, std::size_t> batch_using;
    for (const StepBatch& batch : plan.batches) {
      for (std::size_t i = batch.first; i < batch.end; ++i) {
        for (BufferId id : joined(plan.steps[i].reads, plan.steps[i].writes)) {
          while (const auto view = plan.buffers[id].view) id = view->of;
          const std::optional<std::size_t> block = plan.buffers[id].block;
          if (block ? !plan.blocks[*block].is_common : plan.buffers[id].role != BufferRole::kept)
            continue;
          const std::string name =
              block ? fmt::format("block {}", *block) : fmt::format("buffer {}", id);
          EXPECT_TRUE(batch.takes_turns) << name;
          EXPECT_EQ(batch_using.emplace(name, batch.first).first->second, batch.first) << name;
        }
      }
    }
  }

  static void expect_same(const std::vector<Outcome>& actual,
                          const std::vector<Outcome>& expected) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      for (const auto& [name, image] : actual[i].images)
        EXPECT_EQ(max_difference(image, expected[i].images.at(name)), 0) << name << ", frame " << i;
      EXPECT_EQ(actual[i].records, expected[i].records) << "frame " << i;
      EXPECT_EQ(scores_of(actual[i]), scores_of(expected[i])) << "frame " << i;
    }
  }

  static std::vector<double> scores_of(const Outcome& outcome) {
    std::vector<double> scores;
    for (const Result& result : outcome.results) {
      if (const auto* objects = std::get_if<Objects>(&result.value))
        scores.push_back(objects->empty() ? -1 : objects->front().score);
    }
    return scores;
  }

  void note_what_was_done(const Plan& plan) {
    const auto note = [&](bool is_so, const char* what) {
      if (is_so) seen_.insert(what);
    };
    for (const Step& step : plan.steps) {
      const auto* filtering = step.as<Filtering>();
      if (filtering == nullptr || filtering->is_lookup()) continue;
      note(filtering->planes[0].before.has_value(), "before");
      note(filtering->planes[0].after.has_value(), "after");
      note(filtering->planes[0].counts.has_value(), "counts");
      note(filtering->planes.size() == 2, "joined");
    }
    for (const PlacedBuffer& buffer : plan.buffers) note(buffer.view.has_value(), "view");
    for (const StepBatch& batch : plan.batches) note(batch.is_replayed, "replayed");
    const auto is_lodged = [](const PlacedBuffer& buffer) { return buffer.block.has_value(); };
    note(std::ranges::count_if(plan.buffers, is_lodged) > std::ssize(plan.blocks), "reused");
  }

  std::set<std::string> seen_;
};

TEST_P(RandomGraphs, GiveThePlainPlansBytes) { expect_equal_to_plain(150, 90); }

RUN_ON(RandomGraphs, "cpu", "cpu_copy", "cpu_mapped", "cuda_copy", "cuda_mapped");

class RandomGraphsOnGpu : public RandomGraphs {};

TEST_P(RandomGraphsOnGpu, GiveThePlainPlansBytesInALargeNumber) {
  expect_equal_to_plain(1000, 600);
}

RUN_ON(RandomGraphsOnGpu, "cuda_copy", "cuda_mapped");

}  // namespace
}  // namespace edgepipe::test
