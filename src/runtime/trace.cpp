#include "runtime/trace.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "outputs/result_json.hpp"

namespace edgepipe {
namespace {

/// Keeps a viewer's rounding from making one step overlap the next.
constexpr std::chrono::nanoseconds kGap{2};

double microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

}  // namespace

int Trace::add_source(const std::string& name, int streams) {
  const std::scoped_lock lock(mutex_);
  const int source = ++sources_;
  add({{"ph", "M"}, {"name", "process_name"}, {"pid", source}, {"args", {{"name", name}}}});
  for (int stream = 1; stream <= streams; ++stream) {
    add({{"ph", "M"},
         {"name", "thread_name"},
         {"pid", source},
         {"tid", stream},
         {"args", {{"name", "stream " + std::to_string(stream)}}}});
  }
  return source;
}

void Trace::add_frame(int source, const Plan& plan, const FinishedFrame& frame) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < frame.step_times.size(); ++i) {
    const Step& step = plan.steps[i];
    add({{"ph", "X"},
         {"name", step.label()},
         {"cat", step.is_transfer ? "transfer" : "kernel"},
         {"pid", source},
         {"tid", frame.stream + 1},
         {"ts", microseconds(frame.step_times[i].start)},
         {"dur", microseconds(std::max(frame.step_times[i].length(), kGap) - kGap)},
         {"args", {{"frame", frame.time.index}, {"operation", step.operation}}}});
  }
}

void Trace::add(const nlohmann::ordered_json& event) {
  constexpr std::size_t kWriteSize = 65536;
  unwritten_ += std::exchange(separator_, ",\n") + json_text(event);
  if (unwritten_.size() >= kWriteSize) file_.write(std::exchange(unwritten_, {}));
}

void Trace::finish() {
  const std::scoped_lock lock(mutex_);
  file_.write(unwritten_ + "\n]}\n");
}

}  // namespace edgepipe
