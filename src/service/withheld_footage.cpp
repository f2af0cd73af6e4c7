#include "service/withheld_footage.hpp"

#include "base/log.hpp"
#include "graph/masks.hpp"
#include "service/state_file.hpp"

namespace edgepipe {
namespace {

constexpr int kWithheldFormat = 1;
constexpr std::int64_t kStillWithheld = -1;

std::string key_of(const OutputSpec& recording) {
  return absolute(recording.path).lexically_normal();
}

}  // namespace

WithheldFootage::WithheldFootage(const std::filesystem::path& state_folder)
    : file_(state_folder.empty() ? "" : state_folder / "withheld.json") {
  try {
    if (const auto state = file_.empty() ? std::nullopt : read_state(file_, kWithheldFormat))
      state->at("until").get_to(until_);
  } catch (const std::exception& error) {
    throw UsageError(std::string(error.what()) + "; mend or delete '" + file_.string() + "'");
  }
}

void WithheldFootage::follow(const PipelineSpec& pipeline) {
  if (!pipeline.blocked.empty()) return;
  const Graph& graph = *pipeline.graph;
  const auto hides = [&](const StageSpec& stage) { return hides_something(graph, stage.name); };
  const std::scoped_lock lock(mutex_);
  const auto before = until_;
  for (const OutputSpec& output : graph.outputs) {
    if (!output.is_recording()) continue;
    const std::string key = key_of(output);
    if (std::ranges::none_of(graph.stages, hides)) {
      until_.erase(key);
    } else if (!mask_missing_from(pipeline, output.input).empty()) {
      until_[key] = kStillWithheld;
    } else if (until_.contains(key) && until_[key] == kStillWithheld) {
      until_[key] = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
    }
  }
  if (until_ == before || file_.empty()) return;
  try {
    write_state(file_, kWithheldFormat, {{"until", until_}});
  } catch (const Error& error) {
    log::warning(error.what());
  }
}

Date WithheldFootage::until(const OutputSpec& recording) const {
  const std::scoped_lock lock(mutex_);
  const auto found = until_.find(key_of(recording));
  if (found == until_.end()) return {};
  return found->second == kStillWithheld ? Date::max()
                                         : std::chrono::system_clock::from_time_t(found->second);
}

}  // namespace edgepipe
