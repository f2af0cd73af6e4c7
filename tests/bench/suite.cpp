#include "tests/bench/suite.hpp"

#include <algorithm>

#include <benchmark/benchmark.h>

namespace edgepipe::bench {

void Suite::add(const std::string& name, const std::function<Batch()>& prepare) {
  constexpr int kBatches = 11;
  const auto measure = [this, name, prepare](benchmark::State& state) {
    try {
      const Batch batch = prepare();
      batch.run();  // Warms up the clocks.
      std::vector<double> seconds;
      while (state.KeepRunning()) {
        seconds.push_back(batch.run() / batch.count);
        state.SetIterationTime(seconds.back());
      }
      std::ranges::sort(seconds);
      medians_[name] = 1e6 * seconds[seconds.size() / 2];
      state.counters["median_us"] = medians_[name];
    } catch (const std::exception& error) {
      ++failures_;
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), measure)
      ->Iterations(kBatches)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

double Suite::median(const std::string& name) const {
  const auto found = medians_.find(name);
  return found == medians_.end() ? 0 : found->second;
}

}  // namespace edgepipe::bench
