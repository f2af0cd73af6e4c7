#include "service/retention.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/pending_file.hpp"
#include "outputs/recording/archive.hpp"
#include "service/state_file.hpp"

namespace edgepipe {
namespace {

constexpr int kRecordingsFormat = 1;
constexpr Duration kSoonestVisit = std::chrono::milliseconds(250);
constexpr Duration kLatestVisit = std::chrono::minutes(1);

void tell_of_files_left(const std::filesystem::path& path, bool expire) {
  if (expire) {
    log::note(
        fmt::format("no output records to '{}' any more, and its files still expire at their "
                    "'max_age'; move or rename those to keep",
                    path.string()));
  } else {
    log::warning(
        fmt::format("no output records to '{}' any more, so its files stay until you delete "
                    "them",
                    path.string()));
  }
}

}  // namespace

void Retention::follow(const ServiceSpec& service) {
  if (service.state_folder.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (std::exchange(file_, service.state_folder / "recordings.json") != file_) load();
  Recordings left = std::exchange(recordings_, {});
  for (const PipelineSpec& pipeline : service.pipelines) {
    for (const OutputSpec& output : pipeline.graph->outputs) {
      if (output.path.empty()) continue;
      const std::filesystem::path path = absolute(output.path).lexically_normal();
      // It may be the same folder by way of a link.
      std::erase_if(left, [&](const auto& old) { return same_file(old.first, path); });
      const auto& [max_disk, max_age] = output.limits;
      if (max_age || max_disk)
        recordings_[path] = {max_age ? std::optional(to_seconds(*max_age)) : std::nullopt,
                             pipeline.blocked.empty()};
    }
  }
  for (const auto& [path, old] : left) {
    if (old.has_output) tell_of_files_left(path, old.max_age.has_value());
    if (old.max_age) recordings_[path] = {old.max_age, false, old.last_file};
  }
  save();
  const auto has_output = [](const auto& entry) { return entry.second.has_output; };
  if (!visitor_.joinable() && !std::ranges::all_of(recordings_, has_output))
    visitor_ = std::jthread([this](const std::stop_token& stop) { visit_until(stop); });
}

void Retention::load() {
  try {
    can_save_ = true;
    const std::optional saved = read_state(file_, kRecordingsFormat);
    if (!saved) return;
    for (const auto& [path, entry] : saved->at("recordings").items()) {
      Recording& recording = recordings_[path];
      if (entry.contains("max_age")) recording.max_age = entry.at("max_age").get<double>();
      if (entry.contains("last_file"))
        recording.last_file = entry.at("last_file").get<std::string>();
    }
  } catch (const std::exception& error) {
    can_save_ = false;
    log::warning(fmt::format("the files of renamed recordings may not expire: {}", error.what()));
  }
}

void Retention::save() {
  nlohmann::json saved;
  for (const auto& [path, recording] : recordings_) {
    nlohmann::json& entry = saved["recordings"][path.string()] = nlohmann::json::object();
    if (recording.max_age) entry["max_age"] = *recording.max_age;
    if (recording.last_file) entry["last_file"] = *recording.last_file;
  }
  try {
    if (can_save_) write_state(file_, kRecordingsFormat, saved);
    has_warned_ = false;
  } catch (const Error& error) {
    if (std::exchange(has_warned_, true)) return;
    log::warning(fmt::format("a recording that is renamed across a restart will not expire: {}",
                             error.what()));
  }
}

void Retention::visit_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, stop, kSoonestVisit, [&] { return stop.stop_requested(); })) {
    bool has_visited = false;
    for (auto entry = recordings_.begin(); entry != recordings_.end();) {
      Recording& recording = entry->second;
      const Duration interval =
          std::min(from_seconds(recording.max_age.value_or(0)) / 16, kLatestVisit);
      const bool is_its_turn =
          !recording.has_output &&
          is_due(recording.next_visit, recording.last_file ? interval : Duration{});
      has_visited = has_visited || is_its_turn;
      entry = is_its_turn && !visit(entry->first, recording) ? recordings_.erase(entry)
                                                             : std::next(entry);
    }
    if (has_visited) save();
  }
}

bool Retention::visit(const std::filesystem::path& path, Recording& recording) {
  std::error_code ignored;
  if (!is_directory(path.parent_path(), ignored)) return true;  // Its disk may come back.
  try {
    const std::shared_ptr<Archive> archive = Archive::of(path);
    const std::shared_ptr<NameLock> lock = archive->survey();
    if (lock.use_count() > 1) return true;  // Its output is still closing.
    if (!recording.last_file) recording.last_file = archive->last_name();
    return recording.max_age &&
           archive->expire(from_seconds(*recording.max_age), *recording.last_file);
  } catch (const RecordingInUse&) {
    return recording.last_file.has_value();  // Or its files cannot be told from the other's.
  } catch (const Error&) {
    return true;
  }
}

}  // namespace edgepipe
