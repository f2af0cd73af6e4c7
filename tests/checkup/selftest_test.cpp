#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "stages/support/stage.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/stand_ins.hpp"

namespace edgepipe::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class Selftest : public StandInsOnBackend {
 protected:
  /// Returns the names of the checks that end so.
  std::vector<std::string> checks_that(const std::string& result) const {
    std::vector<std::string> names;
    for (const json& check : report["checks"]) {
      if (check["result"] == result) names.push_back(check["name"]);
    }
    return names;
  }

  void expect_result(const std::string& result, const Machine& machine,
                     const std::string& options = "") {
    const Finished finished = shell(edgepipe_on(machine) + "selftest --json " + options);
    ledger();
    report = json::parse(finished.out);
    EXPECT_EQ(report["result"], result) << report["checks"];
    EXPECT_EQ(finished.status, result == "failed" ? 1 : 0);
  }

  json report;
};

TEST_P(Selftest, PassesEveryStageAndBothWaysThroughNvmm) {
  expect_result("passed", {});
  for (const StageType& type : stage_types()) {
    if (type.name.starts_with("toy_")) continue;
    if (type.needs_gpu) continue;  // It has no CPU back end to equal.
    if (contains({"objects", "track", "count", "zone", "rate"}, type.name))
      continue;                           // Nor these a GPU's.
    if (type.name == "detect") continue;  // Its checks depend on the machine's ONNX Runtime.
    EXPECT_THAT(checks_that("passed"), testing::Contains(type.name));
  }
  EXPECT_THAT(checks_that("skipped"), testing::Each(testing::StartsWith("detect")));
  EXPECT_THAT(report["checks"].dump(),
              HasSubstr("48 changing frames through nvv4l2decoder, in NVMM"));
  EXPECT_THAT(report["checks"].dump(),
              HasSubstr("48 changing frames through nvv4l2h264enc, in NVMM"));

  const json with_gpu = report;
  expect_result("skipped", {.plugin = "none"}, "--device cpu");
  EXPECT_THAT(checks_that("passed"), testing::IsSubsetOf({"detect on the CPU"}));
  EXPECT_EQ(report["fingerprint"], with_gpu["fingerprint"]);
}

TEST_P(Selftest, FailsWhenAKernelGetsOnePixelWrong) {
  expect_result("failed", {.faults = "kernel", .plugin = "none"});
  EXPECT_THAT(checks_that("failed"), testing::IsSupersetOf({"equalize", "levels", "threshold"}));
  EXPECT_THAT(checks_that("passed"), testing::IsSupersetOf({"gaussian", "resize"}));
  EXPECT_THAT(report["checks"].dump(),
              HasSubstr("first {type: levels, gamma: 1.8, black: 9} on 770x394 nv12"));
}

TEST_P(Selftest, CatchesStalePixelsInBothDirectionsAndNamesTheRemedy) {
  expect_result("failed", {"stale"});
  EXPECT_THAT(checks_that("failed"), ElementsAre("hardware decoder", "hardware encoder"));
  EXPECT_THAT(report["checks"].dump(), HasSubstr("--nvmm uncached"));
  expect_result("passed", {"stale"}, "--nvmm uncached");
}

TEST_P(Selftest, CatchesAWrongColourLabelAndAFallBackToCopies) {
  expect_result("failed", {"label"});
  EXPECT_THAT(checks_that("failed"), ElementsAre("hardware decoder colours"));
  expect_result("failed", {"MapEglImage"});
  EXPECT_THAT(checks_that("failed"), ElementsAre("hardware decoder", "hardware encoder"));
}

TEST_P(Selftest, CatchesScrambledBlocksAndNamesTheRemedy) {
  expect_result("failed", {"video engine"});
  EXPECT_THAT(checks_that("failed"), ElementsAre("hardware decoder"));
  EXPECT_THAT(report["checks"].dump(), HasSubstr("frame 0 are wrong; set 'decoder: software'"));
}

TEST_P(Selftest, CatchesAnEncoderThatGuessesColoursAndMakesNoKeyframeOnRequest) {
  expect_result("failed", {"primaries,force-IDR"});
  EXPECT_THAT(checks_that("failed"),
              ElementsAre("hardware encoder colours", "hardware encoder keyframes"));
}

RUN_ON(Selftest, "stand_in", "cuda");

using SelftestCommand = Workspace;

TEST_F(SelftestCommand, FailsWithoutTheGpuThatItIsToldToUseAndLeavesNoFile) {
  const Finished finished = shell("CUDA_VISIBLE_DEVICES= TMPDIR=. edgepipe selftest --device cuda");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, testing::ContainsRegex("Machine\n.*FAILED +GPU .*Self-test FAILED"));
  EXPECT_THAT(files(), ElementsAre());
  expect_refusal("TMPDIR=missing edgepipe selftest", 1, "name another in TMPDIR");
}

TEST_F(SelftestCommand, LeavesNoFileWhenInterrupted) {
  const Finished finished = shell(R"(set -m
TMPDIR=. edgepipe selftest --device cpu &
until compgen -G 'edgepipe-*/h265.mkv'; do sleep 0.02; done
kill -INT $!
wait $!)");
  EXPECT_EQ(finished.status, 130);
  EXPECT_THAT(files(), ElementsAre());
}

}  // namespace
}  // namespace edgepipe::test
