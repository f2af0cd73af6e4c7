// Every stage and shipped pipeline gives the CPU's bytes on every back end.

#include <filesystem>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/kernel_text.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using enum PixelFormat;

/// A row for each kernel that a stage can reach. A new stage adds its own.
std::vector<std::string> stage_table() {
  std::vector<std::string> rows{
      "{type: convert}",
      "{type: convert, format: rgba}",
      "{type: convert, matrix: bt601, range: full}",
      "{type: equalize}",
      "{type: gaussian, size: 3}",
      "{type: gaussian, size: 5}",
      "{type: gaussian, size: 3, sigma: 0.6}",
      "{type: gaussian, size: 5, sigma: 1.4}",
      "{type: gaussian, size: 7, sigma: 1.1}",
      "{type: gaussian, size: 9}",
      "{type: gaussian, sigma: 2.3}",
      "{type: gaussian, size: 19}",
      "{type: gaussian, sigma: 5}",
      "{type: gaussian, size: 3, sigma: 0.1}",
      "{type: grayscale}",
      "{type: histogram}",
      "{type: levels, gamma: 1.8, black: 9}",
      "{type: resize, width: 224, height: 131}",
      "{type: resize, width: 1279, height: 3}",
      "{type: resize, width: 224, height: 131, method: area}",
      "{type: sobel}",
      "{type: sobel, size: 5, scale: 0.07}",
      "{type: threshold, value: 99}",
      "{type: threshold, method: otsu}",
  };
  for (const int size : {3, 5, 7, 9, 15}) {
    const std::string scaled = fmt::format("divisor: {}, offset: 128, planes: all", 70 * size);
    rows.push_back(convolve_stage(whole_taps(size, size, 127), scaled));
    rows.push_back(convolve_stage(outer(whole_taps(size, 1, 9), whole_taps(1, size, 12)), scaled));
    rows.push_back(convolve_stage(fractional_taps(size, size), "planes: all"));
    rows.push_back(
        convolve_stage(outer(fractional_taps(size, 1), fractional_taps(1, size)), "planes: all"));
  }
  return rows;
}

/// Adds a .jsonl output for each stage that has findings.
Graph with_findings(const std::string& yaml) {
  Overrides overrides{{"test://"}, {"null://"}, {}};
  for (const StageSpec& stage : graph_of(yaml).stages) {
    const Node* method = find_named(stage.entry.items, "method");
    if (stage.type->name == "histogram" || (method != nullptr && method->written == "otsu")) {
      overrides.outputs.push_back(stage.name + "=results.jsonl");
    }
  }
  return graph_of(yaml, overrides);
}

std::vector<std::string> pipelines() {
  std::vector<std::string> texts;
  for (const std::string& row : stage_table()) texts.push_back("stages: [" + row + "]");
  for (const auto& file : std::filesystem::directory_iterator(source_dir() / "pipelines")) {
    texts.push_back(read_file(file));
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
      const Graph graph = with_findings(yaml);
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
    EXPECT_THAT(stage_table(), testing::Contains(testing::StartsWith("{type: " + type.name)));
  }
}

TEST_P(SamePixels, InEveryFormatWithPaddedRows) {
  for (std::size_t i = 0; i < kNames<PixelFormat>.size(); ++i) {
    expect_all_same({noise(make_format(static_cast<PixelFormat>(i), 35, 19))}, 3);
  }
}

TEST_P(SamePixels, InEveryFormatThatOutputsTake) {
  for (std::size_t i = 0; i < kNames<PixelFormat>.size(); ++i) {
    for (const char* file : {"a.mp4", "a.y4m", "a.png", "a.jpg"}) {
      expect_same(graph_of("stages: []", {{"test://"}, {file}, {}}),
                  noise(make_format(static_cast<PixelFormat>(i), 70, 34)), 5, file);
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
