// Every stage and shipped pipeline gives the CPU's bytes on every back end.

#include <filesystem>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "checkup/stage_cases.hpp"
#include "checkup/workbench.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using enum PixelFormat;

/// Adds a .jsonl output for each stage that has findings.
Graph with_results(const std::string& yaml) {
  Overrides overrides{{"test://"}, {"null://"}, {}};
  for (const StageSpec& stage : graph_of(yaml).stages) {
    const Node* method = find_named(stage.entry.items, "method");
    if (stage.type->name == "histogram" || (method != nullptr && method->written == "otsu")) {
      overrides.outputs.push_back(stage.name + "=results.jsonl");
    }
  }
  return graph_of(yaml, overrides);
}

std::vector<StageCase> cases() {
  static const Workbench kBench(NvmmUse::cached);
  return stage_cases(kBench.path(""));
}

std::vector<std::string> pipelines() {
  std::vector<std::string> texts;
  for (const StageCase& row : cases()) texts.push_back("stages: [" + row.yaml() + "]");
  for (const auto& file : std::filesystem::directory_iterator(source_dir() / "pipelines")) {
    // Those with a model, or with frames held back, have tests of their own.
    if (file.path().extension() != ".yaml" || file.path().stem() == "stabilize" ||
        read_file(file).find("type: detect") != std::string::npos)
      continue;
    std::string& text = texts.emplace_back(read_file(file));
    // Those that need a lens get one.
    if (const std::size_t view = text.find("view: crop"); view != std::string::npos)
      text.insert(view, text[view - 2] == ',' ? "field_of_view: 70, " : "field_of_view: 100\n    ");
  }
  return texts;
}

class SamePixels : public OnBackend {
 protected:
  void expect_same(const Graph& graph, const Image& input, int padding, const std::string& what) {
    const Outcome expected = cpu_backend().process(graph, input);
    const Outcome actual = backend.process(graph, input, padding);
    const std::string context = what.substr(0, 200) + " on " + describe(input.format);
    EXPECT_EQ(max_difference(actual.images.at("output"), expected.images.at("output")), 0)
        << context;
    EXPECT_EQ(actual.records, expected.records) << context;
  }

  void expect_all_same(const std::vector<Image>& inputs, int padding) {
    for (const std::string& yaml : pipelines()) {
      const Graph graph = with_results(yaml);
      for (const Image& input : inputs) expect_same(graph, input, padding, yaml);
    }
  }

  void expect_all_same_at(const std::vector<cv::Size>& sizes, PixelFormat pixels, int padding) {
    std::vector<Image> inputs;
    inputs.reserve(sizes.size());
    for (const cv::Size size : sizes)
      inputs.push_back(scene(make_format(pixels, size.width, size.height)));
    expect_all_same(inputs, padding);
  }
};

TEST(StageTable, HasEveryStage) {
  for (const StageType& type : stage_types()) {
    if (type.name.starts_with("toy_")) continue;
    if (type.needs_gpu) continue;  // It has no CPU back end to equal.
    // These work on objects, across lanes. Whole runs compare them.
    if (contains({"detect", "objects", "track", "count", "zone", "draw"}, type.name)) continue;
    if (type.name == "rate" || type.name == "stabilize") continue;  // Across lanes too.
    EXPECT_THAT(cases(), testing::Contains(testing::Field(&StageCase::type, type.name)));
  }
}

TEST_P(SamePixels, InEveryFormatWithPaddedRows) {
  for (std::size_t i = 0; i < kNames<PixelFormat>.size(); ++i) {
    expect_all_same({noise(make_format(static_cast<PixelFormat>(i), 35, 19))}, 3);
  }
}

TEST_P(SamePixels, InEveryFormatThatOutputsTake) {
  for (std::size_t i = 0; i < kNames<PixelFormat>.size(); ++i) {
    for (const char* file : {"a.mp4", "a.y4m", "a.png", "a.jpg", "shm://a"}) {
      expect_same(graph_of("stages: []", {{"test://"}, {file}, {}}),
                  noise(make_format(static_cast<PixelFormat>(i), 70, 34)), 5, file);
    }
  }
}

TEST_P(SamePixels, OverTimeWithFramesInFlight) {
  for (const PixelFormat pixels : {nv12, rgba}) {
    std::vector<Image> clip;
    for (int frame = 0; frame < 7; ++frame) {
      clip.push_back(scene(make_format(pixels, 83, 45), frame));
      clip.back().planes[0].colRange(5 * frame, 5 * frame + 20) /= 3;
    }
    for (const std::string& yaml : pipelines()) {
      const Graph graph = graph_of(yaml);
      if (!plan_of(graph, clip[0].format, backend.mode).keeps_state()) continue;
      const std::vector<Outcome> expected = cpu_backend().process_all(graph, clip);
      const std::vector<Outcome> actual = backend.process_all(graph, clip, 3);
      for (std::size_t i = 0; i < clip.size(); ++i) {
        EXPECT_EQ(max_difference(actual[i].images.at("output"), expected[i].images.at("output")), 0)
            << yaml << ", frame " << i;
      }
    }
  }
}

TEST_P(SamePixels, AtTinySizes) {
  for (const PixelFormat pixels : {nv12, rgba})
    expect_all_same_at({{1, 1}, {2, 2}, {3, 1}, {1, 7}}, pixels, 1);
}

TEST_P(SamePixels, OnFlatAndTwoLevelPictures) {
  expect_all_same({image_of(cv::Mat(20, 40, CV_8U, cv::Scalar(0))),
                   image_of(cv::Mat(20, 40, CV_8U, 255)), image_of(noise({40, 20}) > 128)},
                  0);
}

RUN_ON(SamePixels, "cpu_copy", "cpu_mapped", "cuda_copy", "cuda_mapped");

/// What only a GPU can get wrong.
class SamePixelsOnGpu : public SamePixels {};

TEST_P(SamePixelsOnGpu, AroundTileEdges) {
  expect_all_same_at({{255, 63}, {256, 64}, {257, 65}, {272, 130}, {770, 197}}, nv12, 16);
  expect_all_same_at({{64, 32}, {65, 33}, {195, 197}}, rgba, 0);
}

TEST_P(SamePixelsOnGpu, AtLargeSizes) {
  expect_all_same_at({{1920, 1080}, {3839, 2161}}, nv12, 64);
  expect_all_same_at({{1921, 1079}}, rgba, 7);
  expect_all_same_at({{1921, 1079}}, uyvy, 0);
}

TEST_P(SamePixelsOnGpu, AtLargest8K) { expect_all_same_at({{7680, 4320}}, nv12, 0); }

TEST_P(SamePixelsOnGpu, AtLargestOdd8K) { expect_all_same_at({{7679, 4319}}, i420, 5); }

RUN_ON(SamePixelsOnGpu, "cuda_copy", "cuda_mapped");

}  // namespace
}  // namespace edgepipe::test
