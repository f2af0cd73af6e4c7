#include "checkup/detection_checks.hpp"

#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "checkup/tiny_model.hpp"
#include "stages/detection/session.hpp"
#include "stages/tracking/boxes.hpp"
#include "stages/tracking/object_lines.hpp"

namespace edgepipe {
namespace {

constexpr int kTrialFrames = 4;

Workbench::Task task_on_pattern(std::string stages, std::string output, int width, int height) {
  return {"test://",
          std::move(stages),
          std::move(output),
          {fmt::format("input.frames={}", kTrialFrames), fmt::format("input.width={}", width),
           fmt::format("input.height={}", height)}};
}

Check check_model_on(Provider provider, const Workbench& bench,
                     const std::shared_ptr<Device>& device) {
  constexpr Bounds kWhiteCell{0.5, 0.25, 0.75, 0.5};
  Workbench::Task task = task_on_pattern(
      "{name: black, type: mask, polygons: [[[0, 0], [1, 0], [1, 1], [0, 1]]]},"
      "{type: mask, polygons: [[[0.5, 0.25], [0.75, 0.25], [0.75, 0.5], [0.5, 0.5]]], color: "
      "white},"
      "{type: detect, layout: yolov8, provider: " +
          name_of(provider) + "}",
      "found.jsonl", 256, 256);
  task.settings.push_back("detect.model=" + bench.path("tiny.onnx").string());
  bench.run(task, device);
  ObjectLines lines(bench.path("found.jsonl"), /*waits=*/true, {});
  for (int frame = 0; frame < kTrialFrames; ++frame) {
    const std::optional line = lines.next();
    const Objects* found = line ? std::get_if<Objects>(&line->found) : nullptr;
    if (found == nullptr || found->size() != 1 || found->front().score < 0.98 ||
        overlap(found->front().bounds, kWhiteCell) < 0.98)
      throw Error(fmt::format("the model's box is wrong in frame {}", frame));
  }
  return {{}, Verdict::passed, "a tiny model finds its square"};
}

std::string drawn_on(const std::shared_ptr<Device>& device, const Workbench& bench) {
  Workbench::Task task = task_on_pattern(
      "{type: objects}, {type: track, min_frames: 1}, {type: count, line: [[0, 0.4], [1, 0.7]]},"
      "{type: mask, objects: objects, method: pixelate, block: 8}, {type: draw}",
      "drawn.y4m", 322, 242);
  task.settings.push_back("objects.file=" + bench.path("boxes.jsonl").string());
  bench.run(task, device);
  std::ostringstream bytes;
  bytes << std::ifstream(bench.path("drawn.y4m"), std::ios::binary).rdbuf();
  return bytes.str();
}

Check check_drawing(const Workbench& bench, const std::shared_ptr<Device>& device) {
  if (!device->is_gpu()) return {{}, Verdict::skipped, "no GPU"};
  std::ofstream lines(bench.path("boxes.jsonl"));
  for (int frame = 0; frame < kTrialFrames; ++frame) {
    lines << fmt::format(R"({{"frame":{},"objects":[{{"class":"car","score":0.9,"box":)"
                         R"({{"x":0.3,"y":{},"width":0.2,"height":0.3}}}}]}})",
                         frame, 0.25 + 0.06 * frame)
          << '\n';
  }
  lines.close();
  if (drawn_on(device, bench) != drawn_on(open_cpu_device(), bench))
    throw Error("what it draws and hides by objects differs from the CPU's");
  return {{}, Verdict::passed, "boxes, labels, a line and hidden objects equal the CPU's"};
}

template <typename Run>
Check named_check(const std::string& name, const Run& run) {
  try {
    Check check = run();
    check.name = name;
    return check;
  } catch (const Error& error) {
    return {name, Verdict::failed, error.what()};
  }
}

}  // namespace

RuntimeFacts examine_runtime(const Device& device) {
  RuntimeFacts facts;
  try {
    facts.version = OnnxRuntime::get().version();
  } catch (const Error& error) {
    facts.trouble = error.what();
    return facts;
  }
  for (const Provider provider : OnnxRuntime::get().providers()) {
    std::string& trouble =
        facts.providers.emplace_back(RuntimeFacts::ProviderTrial{provider, {}}).trouble;
    try {
      if (provider != Provider::cpu && !device.is_gpu()) throw Error("no GPU is in use");
      check_provider(provider);
    } catch (const Error& error) {
      trouble = error.what();
    }
  }
  return facts;
}

std::vector<Check> check_detection(const Workbench& bench, const RuntimeFacts& runtime,
                                   const std::shared_ptr<Device>& device) {
  std::vector<Check> checks{named_check("draw", [&] { return check_drawing(bench, device); })};
  if (runtime.version.empty()) checks.push_back({"detect", Verdict::skipped, "no ONNX Runtime"});
  std::ofstream(bench.path("tiny.onnx"), std::ios::binary) << tiny_model();
  for (const RuntimeFacts::ProviderTrial& trial : runtime.providers) {
    checks.push_back(named_check("detect on " + describe(trial.provider), [&] {
      return trial.trouble.empty() ? check_model_on(trial.provider, bench, device)
                                   : Check{{}, Verdict::skipped, trial.trouble};
    }));
  }
  return checks;
}

}  // namespace edgepipe
