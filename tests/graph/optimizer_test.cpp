// What each pass makes of a plan. That the pixels stay the same is random_graphs_test's to show.

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "checkup/stage_cases.hpp"
#include "checkup/workbench.hpp"
#include "graph/costs.hpp"
#include "kernels/jobs.hpp"
#include "runtime/frame_memory.hpp"
#include "tests/support/backends.hpp"

#if EDGEPIPE_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace edgepipe::test {
namespace {

constexpr std::size_t kPlaneBytes = std::size_t{128} * 64;

Plan optimized(const std::string& stages, PixelFormat pixels = PixelFormat::gray,
               MemoryMode mode = MemoryMode::host,
               const std::vector<std::string>& outputs = {"null://"}) {
  return plan_of(graph_of("stages: [" + stages + "]", {{"test://"}, outputs, {}}),
                 make_format(pixels, 128, 64), mode);
}

/// Each step's operation, and the stages that it has taken over.
std::string outline(const Plan& plan) {
  std::vector<std::string> steps;
  for (const Step& step : plan.steps) {
    steps.push_back(step.operation);
    for (const std::string& folded : step.folded)
      steps.back() += "+" + folded.substr(0, folded.find(':'));
  }
  return join(steps);
}

TEST(Optimizer, DropsStagesAndPlanesThatNothingUses) {
  EXPECT_EQ(outline(optimized("{type: median}, {type: flip, input: input}")), "mirror");
  const Plan edges =
      optimized("{type: gaussian}, {type: sobel}", PixelFormat::nv12, MemoryMode::copy);
  EXPECT_EQ(costs_of(edges).transferred_bytes, 2 * kPlaneBytes);
  EXPECT_EQ(costs_of(edges).moved_bytes, 8 * kPlaneBytes + sizeof(kernels::LookupTable));
}

TEST(Optimizer, CopiesNothingForStagesThatNothingUses) {
  EXPECT_EQ(outline(optimized(
                "{type: median}, {name: a, type: levels, gamma: 2, input: input}, {type: box}",
                PixelFormat::gray, MemoryMode::mapped, {"a=null://"})),
            "lookup");
}

TEST(Optimizer, AViewOfAnOutputTakesNoMemory) {
  const std::string whole = "{name: a, type: box}, ";
  const std::string small = "{name: b, type: resize, width: 8, height: 8}";
  const auto bytes = [](const std::string& stages) {
    return costs_of(
               optimized(stages, PixelFormat::gray, MemoryMode::host, {"a=null://", "b=null://"}))
        .shared_bytes;
  };
  EXPECT_EQ(bytes(whole + "{type: crop, x: 16, y: 16, width: 64, height: 32}, " + small),
            bytes(whole + small));
}

TEST(Optimizer, ComposesTables) {
  const Plan fixed = optimized("{type: levels, gamma: 2}, {type: threshold, value: 9}");
  EXPECT_EQ(outline(fixed), "lookup+levels");
  EXPECT_EQ(outline(optimized("{type: equalize}, {type: levels, gamma: 2}")),
            "histogram, equalizing table, compose tables, lookup+equalize");
  EXPECT_EQ(outline(optimized("{type: levels}, {type: flip}")), "mirror");
}

TEST(Optimizer, FoldsTablesAndHistogramsIntoTheirNeighbours) {
  EXPECT_EQ(outline(optimized("{type: flip}, {type: levels, gamma: 2}")), "mirror+levels");
  EXPECT_EQ(outline(optimized("{type: gaussian}, {type: equalize}, {type: median}")),
            "gaussian 5x5+equalize, equalizing table, median 3x3+equalize");
  EXPECT_EQ(outline(optimized("{type: sharpen}, {type: levels, gamma: 2}, {type: histogram}",
                              PixelFormat::gray, MemoryMode::host, {"null://", "a.jsonl"})),
            "gaussian 7x7, unsharp mask+levels+histogram");
}

TEST(Optimizer, CountsAPlaneOnceForAllStages) {
  EXPECT_EQ(outline(optimized("{type: histogram}, {type: equalize}", PixelFormat::gray,
                              MemoryMode::host, {"histogram=a.jsonl", "equalize=null://"})),
            "histogram, equalizing table, lookup");
}

TEST(Optimizer, KeepsAPictureThatHasAnotherUse) {
  EXPECT_EQ(outline(optimized("{type: flip}, {type: levels, gamma: 2}", PixelFormat::gray,
                              MemoryMode::host, {"flip=null://", "levels=null://"})),
            "mirror, lookup");
}

TEST(Optimizer, NeverGathersFromMappedMemory) {
  EXPECT_EQ(outline(optimized("{type: levels, gamma: 2}, {type: gaussian}", PixelFormat::gray,
                              MemoryMode::mapped)),
            "lookup, gaussian 5x5");
}

TEST(Optimizer, MakesCropsViews) {
  const std::string crop = "{type: crop, x: 32, y: 16, width: 64, height: 32}";
  EXPECT_EQ(outline(optimized("{type: median}, " + crop + ", {type: flip}")), "median 3x3, mirror");
  const Plan uploaded = optimized(crop + ", {type: flip}", PixelFormat::gray, MemoryMode::copy);
  EXPECT_EQ(outline(uploaded), "upload+crop, mirror, download");
  EXPECT_EQ(costs_of(uploaded).transferred_bytes, kPlaneBytes / 2);
}

TEST(Optimizer, TakesLumaAndChromaInOneLaunch) {
  EXPECT_EQ(costs_of(optimized("{type: gaussian}, {type: resize, width: 64}", PixelFormat::nv12))
                .launches,
            2);
  EXPECT_EQ(
      outline(optimized("{type: flip}, {type: blend, input: [input, flip]}", PixelFormat::nv12)),
      "mirror, mix");
}

TEST(Optimizer, NeedsTwoPicturesForAnyChainBesidesThoseInTransfer) {
  std::string chain = "{type: flip}";
  for (int i = 0; i < 9; ++i) chain += ", {type: median}";
  const Plan plan = optimized(chain, PixelFormat::gray, MemoryMode::copy);
  EXPECT_LE(costs_of(plan, 4).device_bytes, (2 + 2 * 4) * kPlaneBytes);
  EXPECT_THAT(
      plan.batches,
      testing::ElementsAre(testing::_, testing::Field(&StepBatch::is_replayed, true), testing::_));
}

TEST(Optimizer, GivesTheLastKernelATurnOnlyIfItRemembers) {
  const auto last_takes_turns = [](const std::string& stage) {
    const Plan plan = optimized(stage, PixelFormat::nv12, MemoryMode::mapped, {"a.mp4"});
    EXPECT_FALSE(plan.steps.back().is_transfer);
    return plan.batches.back().takes_turns;
  };
  EXPECT_FALSE(last_takes_turns("{type: clahe, smoothing: 0.9}"));
  EXPECT_TRUE(last_takes_turns("{type: denoise}"));
}

#if EDGEPIPE_WITH_CUDA
class Launches : public OnBackend {
 protected:
  static std::size_t count_nodes(const Step& step, const FrameMemory& memory,
                                 const Stream& stream) {
    std::vector<ConstPlane> reads;
    std::vector<Plane> writes;
    for (const BufferId id : step.reads) reads.push_back(memory.to_read(id));
    for (const BufferId id : step.writes) writes.push_back(memory.to_write(id));
    cudaGraph_t graph = nullptr;
    std::size_t nodes = 0;
    cudaStreamBeginCapture(stream.handle().cuda, cudaStreamCaptureModeThreadLocal);
    step.run({stream.handle(), reads, writes});
    cudaStreamEndCapture(stream.handle().cuda, &graph);
    cudaGraphGetNodes(graph, nullptr, &nodes);
    cudaGraphDestroy(graph);
    return nodes;
  }
};

TEST_P(Launches, AreAsManyAsCheckShows) {
  const Workbench folder(NvmmUse::cached);
  const auto stream = backend.device->create_stream();
  for (const StageCase& row : stage_cases(folder.path(""))) {
    const Plan plan = plan_of(graph_of("stages: [" + row.yaml() + ", {type: equalize}]"),
                              make_format(PixelFormat::nv12, 320, 240), backend.mode);
    FrameMemory memory(plan, *backend.device, *stream);
    memory.add_own_blocks(*backend.device);
    for (const Step& step : plan.steps) {
      if (step.is_transfer) continue;
      EXPECT_EQ(count_nodes(step, memory, *stream), step.launches)
          << step.description() << " of " << row.yaml().substr(0, 100);
    }
  }
}

RUN_ON(Launches, "cuda_copy");
#endif

}  // namespace
}  // namespace edgepipe::test
