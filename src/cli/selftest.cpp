#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "checkup/codec_checks.hpp"
#include "checkup/stage_checks.hpp"
#include "cli/commands.hpp"
#include "cli/standard_output.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe::cli {
namespace {

struct Results {
  Checkup machine;
  std::vector<Check> checks;
  std::string fingerprint;

  /// Without a GPU, the main thing has not been tested.
  Verdict verdict() const {
    if (std::ranges::count(checks, Verdict::failed, &Check::verdict) > 0) return Verdict::failed;
    return machine.device->is_gpu() ? Verdict::passed : Verdict::skipped;
  }
};

Results run_checks(const SelftestArguments& arguments) {
  const Workbench bench(named<NvmmUse>(arguments.nvmm));
  bench.clear_up_on_signal();
  Results results{examine_machine(bench, arguments.device != "cpu"), {}, {}};
  const Checkup& machine = results.machine;
  if (!machine.why_no_gpu.empty() && (machine.board || arguments.device == "cuda")) {
    results.checks.push_back({"GPU", Verdict::failed, machine.why_no_gpu});
  }
  StageChecks stages = check_stages(bench, *machine.device);
  results.fingerprint = stages.fingerprint;
  std::ranges::move(stages.checks, std::back_inserter(results.checks));
  std::ranges::move(check_detection(bench, machine.onnx_runtime, machine.device),
                    std::back_inserter(results.checks));
  std::ranges::move(check_hardware_codecs(bench, machine), std::back_inserter(results.checks));
  return results;
}

std::string as_text(const Results& results) {
  std::string text = to_text(results.machine) + "\nChecks\n";
  for (const auto& [name, verdict, detail] : results.checks) {
    text +=
        fmt::format("  {:<8} {:<25} {}\n", verdict == Verdict::failed ? "FAILED" : name_of(verdict),
                    name, printable(detail));
  }
  constexpr std::array kConclusions{"passed.", "skipped: no GPU was compared with the CPU.",
                                    "FAILED. Attach all of this to a bug report."};
  return text + fmt::format("\nFingerprint of the CPU's pixels: {}\nSelf-test {}\n",
                            results.fingerprint,
                            kConclusions.at(static_cast<std::size_t>(results.verdict())));
}

std::string as_json(const Results& results) {
  auto checks = nlohmann::ordered_json::array();
  for (const auto& [name, verdict, detail] : results.checks) {
    checks.push_back({{"name", name}, {"result", name_of(verdict)}, {"detail", detail}});
  }
  const nlohmann::ordered_json json{{"result", name_of(results.verdict())},
                                    {"fingerprint", results.fingerprint},
                                    {"checks", checks},
                                    {"machine", to_json(results.machine)}};
  return json_text(json, 2) + '\n';
}

}  // namespace

int selftest(const SelftestArguments& arguments) {
  std::FILE* out = take_standard_output();
  const Results results = run_checks(arguments);
  print_whole(out, arguments.json ? as_json(results) : as_text(results));
  return results.verdict() == Verdict::failed ? 1 : 0;
}

}  // namespace edgepipe::cli
