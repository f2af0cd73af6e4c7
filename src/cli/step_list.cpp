#include "cli/step_list.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/costs.hpp"
#include "runtime/executor.hpp"
#include "stages/support/filter.hpp"

namespace edgepipe::cli {
namespace {

std::string counted(int count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string planes_of(const Plan& plan, const Step& step) {
  const auto* filtering = step.as<Filtering>();
  if (filtering != nullptr && filtering->planes.size() == 2) return " (luma and chroma)";
  const bool is_chroma = !step.is_transfer && plan.buffers[step.writes[0]].shape.channels == 2;
  return is_chroma ? " (chroma)" : "";
}

}  // namespace

void print_steps(std::FILE* out, const Plan& plan, MemoryMode mode) {
  const int in_flight = usual_frames_in_flight(mode);
  const bool is_gpu = mode != MemoryMode::host;
  const Costs costs = costs_of(plan, in_flight);
  fmt::print(out, "\nSteps for each frame: {} over a picture, {} transferred\n",
             counted(costs.passes, "pass", "passes"), byte_size(costs.transferred_bytes));
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    const int launches = step.launches;
    fmt::print(out, "  {:>2}. {}{}{}\n", i + 1, step.description(), planes_of(plan, step),
               is_gpu && launches > 1 ? fmt::format(", {} launches", launches) : "");
    for (const std::string& folded : step.folded) fmt::print(out, "      with {}\n", folded);
  }

  fmt::print(out, "\nCosts\n  Launches  {} for each frame{}\n", costs.launches,
             is_gpu ? "" : ", on a GPU");
  for (const StepBatch& batch : plan.batches) {
    if (!batch.is_replayed || !is_gpu) continue;
    fmt::print(out, "{:12}{} replayed as one CUDA graph\n", "",
               batch.first + 1 == batch.end
                   ? fmt::format("step {} is", batch.end)
                   : fmt::format("steps {} to {} are", batch.first + 1, batch.end));
  }
  fmt::print(out, "  Moved     {} for each frame, read and written\n",
             byte_size(costs.moved_bytes));
  fmt::print(out,
             "  Memory    {} for the stages and {} for the outputs, with {} frames in flight\n",
             byte_size(costs.device_bytes), byte_size(costs.shared_bytes), in_flight);
}

}  // namespace edgepipe::cli
