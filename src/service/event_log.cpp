#include "service/event_log.hpp"

#include <cerrno>
#include <fstream>
#include <ranges>
#include <utility>

#include "base/dates.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "outputs/result_json.hpp"
#include "service/state_file.hpp"

namespace edgepipe {
namespace {

constexpr std::chrono::minutes kBetweenExpiries{1};
constexpr int kLimitFormat = 1;
constexpr const char* kLimitFile = "limit.json";
constexpr std::uintmax_t kMostEventBytes = 100'000'000;
constexpr std::uintmax_t kMostBytesAnHour = kMostEventBytes / 20;

/// "2026-12-25T17.jsonl". These sort as their hours do.
std::string file_of_hour(Date date) { return iso_date(date).substr(0, 13) + ".jsonl"; }

}  // namespace

EventLog::EventLog(const std::filesystem::path& state_folder)
    : folder_(state_folder.empty() ? "" : state_folder / "events") {}

void EventLog::follow(const ServiceSpec& service) {
  if (folder_.empty()) return;
  const std::scoped_lock lock(mutex_);
  Pipelines before = std::exchange(pipelines_, {});
  for (const PipelineSpec& pipeline : service.pipelines) {
    for (const OutputSpec& output : pipeline.graph->outputs) {
      if (!output.is_recording()) continue;
      pipelines_[pipeline.name][output.name] = {output.limits.max_age,
                                                before[pipeline.name][output.name].deleted_until};
    }
  }
  for (const auto& [pipeline, recordings] : pipelines_) save_limit(pipeline);
  if (!writer_.joinable()) writer_ = std::jthread([this] { work(); });
}

void EventLog::save_limit(const std::string& pipeline) const {
  Duration longest{};
  for (const auto& [name, recording] : pipelines_.at(pipeline))
    longest = std::max(longest, recording.max_age.value_or(Duration::max()));
  nlohmann::json limit;
  if (longest < Duration::max()) limit["max_age"] = to_seconds(longest);
  if (kept_age(pipeline).value_or(Duration::max()) == longest) return;
  try {
    write_state(folder_ / pipeline / kLimitFile, kLimitFormat, limit);
  } catch (const std::exception& error) {
    log::warning(error.what());
  }
}

std::optional<Duration> EventLog::kept_age(const std::string& pipeline) const {
  try {
    const std::optional limit = read_state(folder_ / pipeline / kLimitFile, kLimitFormat);
    return limit ? std::optional(from_seconds(limit->at("max_age").get<double>())) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;  // Nothing is deleted on a guess.
  }
}

void EventLog::add(const Result& event) {
  if (!folder_.empty()) queue_.try_push(event);
}

void EventLog::work() {
  for (Clock::time_point next_expiry;;) {
    if (is_due(next_expiry, kBetweenExpiries)) {
      std::error_code ignored;
      for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored))
        expire(entry.path().filename());
    }
    if (!queue_.wait_for(kBetweenExpiries)) continue;
    const std::optional result = queue_.pop();
    if (!result) return;
    result->event()->deletion ? note_deletion(*result) : write(*result);
  }
}

void EventLog::note_deletion(const Result& result) {
  const Event& event = *result.event();
  const std::optional date = event.deletion ? event.deletion->start : std::nullopt;
  const std::scoped_lock lock(mutex_);
  const auto recordings = pipelines_.find(event.pipeline);
  if (date && recordings != pipelines_.end() && recordings->second.contains(result.name))
    recordings->second[result.name].deleted_until = *date;
}

void EventLog::write(const Result& result) {
  const Event& event = *result.event();
  if (!event.date || !kept_from(event.pipeline)) return;
  const std::filesystem::path path = folder_ / event.pipeline / file_of_hour(*event.date);
  std::error_code ignored;
  create_directories(path.parent_path(), ignored);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::app | std::ios::ate);
  const bool is_full = file && std::cmp_greater(std::streamoff{file.tellg()}, kMostBytesAnHour);
  if (file && !is_full) {
    // A power cut may have left half a line.
    const bool is_torn = file.tellg() > 0 && file.seekg(-1, std::ios::end).get() != '\n';
    file << (is_torn ? "\n" : "") << json_text(json_of(result)) << '\n' << std::flush;
  }
  const bool is_lost = !file || is_full;
  if (!std::exchange(has_warned_, is_lost) && is_lost) {
    log::warning(
        cannot_write(path, is_full ? "this hour has too many events" : write_failure(errno)) +
        "; the page's timeline will lack some");
  }
}

std::optional<Date> EventLog::kept_from(const std::string& pipeline) const {
  const std::scoped_lock lock(mutex_);
  const auto recordings = pipelines_.find(pipeline);
  if (recordings == pipelines_.end()) return std::nullopt;
  const Date now = std::chrono::system_clock::now();
  Date earliest = now;
  for (const auto& [name, recording] : recordings->second) {
    const Date expired_until = recording.max_age ? now - *recording.max_age : Date{};
    earliest = std::min(earliest, std::max(expired_until, recording.deleted_until));
  }
  return earliest;
}

void EventLog::expire(const std::string& pipeline) const {
  const std::optional age = kept_age(pipeline);
  const std::string first = file_of_hour(
      kept_from(pipeline).value_or(age ? std::chrono::system_clock::now() - *age : Date{}));
  std::error_code ignored;
  std::map<std::string, std::uintmax_t> sizes;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / pipeline, ignored)) {
    if (entry.path().extension() == ".jsonl" && entry.is_regular_file(ignored))
      sizes[entry.path().filename()] = entry.file_size(ignored);
  }
  std::uintmax_t total = 0;
  for (const auto& [name, bytes] : std::views::reverse(sizes)) {
    total += bytes;
    if (name < first || total > kMostEventBytes) remove(folder_ / pipeline / name, ignored);
  }
}

std::optional<EventLines> EventLog::between(const std::string& pipeline, Date from, Date to) const {
  const std::optional kept = kept_from(pipeline);
  if (!kept) return std::nullopt;
  from = std::max(from, *kept);
  const std::string first = iso_date(from);
  const std::string end = iso_date(to);
  EventLines found;
  for (Date hour = std::chrono::floor<std::chrono::hours>(to);
       hour + std::chrono::hours(1) > from && found.lines.size() <= EventLines::kMost;
       hour -= std::chrono::hours(1)) {
    std::ifstream file(folder_ / pipeline / file_of_hour(hour));
    for (std::string text; std::getline(file, text);) {
      auto line = nlohmann::ordered_json::parse(text, nullptr, /*allow_exceptions=*/false);
      if (!line.is_object() || !line["date"].is_string()) continue;
      const auto& date = line["date"].get_ref<const std::string&>();
      if (date >= first && date < end) found.lines.push_back(std::move(line));
    }
  }
  std::ranges::stable_sort(found.lines, {}, [](const nlohmann::ordered_json& line) {
    return std::string_view(line["date"].get_ref<const std::string&>());
  });
  found.is_cut = found.lines.size() > EventLines::kMost;
  if (found.is_cut) found.lines.erase(found.lines.begin(), found.lines.end() - EventLines::kMost);
  return found;
}

}  // namespace edgepipe
