#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "graph/costs.hpp"
#include "tests/support/kernel_text.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::test {
namespace {

using testing::ElementsAre;
using enum PixelFormat;
using enum MemoryMode;

constexpr std::size_t kLumaBytes = std::size_t{64} * 32;

/// As the stages ask for it.
Plan plan(const std::string& stages, PixelFormat pixels, MemoryMode mode,
          const std::string& output = "null://") {
  return plan_of(
      graph_of("stages: [" + stages + "]",
               {.inputs = {"test://"}, .outputs = {output}, .settings = {}, .no_optimize = true}),
      make_format(pixels, 64, 32), mode);
}

std::vector<std::string> operations(const Plan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.steps.size());
  for (const Step& step : plan.steps) names.push_back(step.operation);
  return names;
}

TEST(Plan, AnEmptyGraphTouchesNoPixel) {
  for (const MemoryMode mode : {host, mapped, copy})
    EXPECT_THAT(operations(plan("", i420, mode, "a.mp4")), ElementsAre());
}

TEST(Plan, InsertsTheConversionsThatStagesAndOutputsNeed) {
  EXPECT_THAT(operations(plan("{type: gaussian}", yuyv, host, "a.jpg")),
              ElementsAre("yuyv to nv12", "gaussian 5x5", "gaussian 5x5",
                          "bt709 limited to bt601 full", "nv12 to i420"));
  EXPECT_THAT(operations(plan("{type: gaussian}", rgb, host, "a.png")),
              ElementsAre("rgb to rgba", "gaussian 5x5", "rgba to rgb"));
  EXPECT_THAT(operations(plan("{type: sobel}", i420, host, "a.mp4")),
              ElementsAre("i420 to gray", "sobel 3x3"));
}

TEST(Plan, BranchesShareAConversion) {
  EXPECT_THAT(operations(plan("{type: gaussian}, {type: levels, input: input}", i420, host)),
              ElementsAre("i420 to nv12", "gaussian 5x5", "gaussian 5x5", "lookup"));
}

TEST(Plan, CopyModeMovesOnlyThePlanesThatChange) {
  const Plan levels = plan("{type: levels}", nv12, copy);
  EXPECT_THAT(operations(levels), ElementsAre("upload", "lookup", "download"));
  EXPECT_EQ(costs_of(levels).transferred_bytes, 2 * kLumaBytes);
  EXPECT_EQ(costs_of(plan("{type: gaussian}", nv12, copy)).transferred_bytes, 3 * kLumaBytes);
}

TEST(Plan, MappedModeCopiesOnlyWhatIsGatheredOrReadTwice) {
  EXPECT_THAT(operations(plan("{type: levels}", nv12, mapped)), ElementsAre("lookup"));
  EXPECT_THAT(operations(plan("{type: gaussian}", nv12, mapped)),
              ElementsAre("upload", "gaussian 5x5", "gaussian 5x5"));
  const Plan equalize = plan("{type: equalize}", nv12, mapped);
  EXPECT_THAT(operations(equalize),
              ElementsAre("upload", "histogram", "equalizing table", "lookup"));
  EXPECT_EQ(costs_of(equalize).transferred_bytes, kLumaBytes);
  EXPECT_EQ(costs_of(equalize).passes, 2);
}

TEST(Plan, MappedModeKeepsIntermediatesInDeviceMemory) {
  const Plan chain = plan("{type: levels}, {type: gaussian}", gray, mapped, "levels=null://");
  EXPECT_THAT(operations(chain), ElementsAre("lookup", "gaussian 5x5", "download"));
  EXPECT_EQ(chain.buffers[chain.steps[1].reads[0]].home, Home::device);
}

TEST(Plan, DetectsSeparableKernels) {
  const auto operation = [](const cv::Mat_<double>& taps) {
    return plan(convolve_stage(taps), gray, host).steps[0].operation;
  };
  EXPECT_EQ(operation(cv::Mat::ones(15, 15, CV_64F)), "convolve 15x15, separable");
  EXPECT_EQ(operation(outer(whole_taps(3, 1, 9), whole_taps(1, 7, 9))), "convolve 7x3, separable");
  EXPECT_EQ(operation(whole_taps(5, 5, 9)), "convolve 5x5");

  const cv::Mat curve = cv::getGaussianKernel(9, 1.7);
  cv::Mat_<double> printed = outer(curve, cv::Mat(curve.t()));
  for (double& tap : printed) tap = std::round(tap * 1e6) / 1e6;
  EXPECT_EQ(operation(printed), "convolve 9x9, separable");
  printed(0, 0) += 0.001;
  EXPECT_EQ(operation(printed), "convolve 9x9");
}

}  // namespace
}  // namespace edgepipe::test
