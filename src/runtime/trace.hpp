#pragma once

#include <mutex>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "base/pending_file.hpp"
#include "graph/plan.hpp"
#include "runtime/executor.hpp"

namespace edgepipe {

/// A timeline in the Trace Event format, which Perfetto opens: a process for each source, a track
/// for each stream. It goes to the file as it grows. Safe to use from several threads.
class Trace {
 public:
  explicit Trace(PendingFile& file) : file_(file) {}

  /// Returns the number by which `add_frame` knows the source.
  int add_source(const std::string& name, int streams);

  void add_frame(int source, const Plan& plan, const FinishedFrame& frame);

  void finish();

 private:
  void add(const nlohmann::ordered_json& event);

  PendingFile& file_;
  std::mutex mutex_;
  std::string unwritten_ = R"({"displayTimeUnit":"ms","traceEvents":[)";
  const char* separator_ = "\n";
  int sources_ = 0;
};

}  // namespace edgepipe
