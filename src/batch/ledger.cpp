#include "batch/ledger.hpp"

#include <fstream>

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/pending_file.hpp"
#include "outputs/result_json.hpp"

namespace edgepipe::batch {
namespace fs = std::filesystem;
namespace {

using Json = nlohmann::ordered_json;

constexpr int kRecordFormat = 1;

/// As JSON can hold it.
std::string whole_path(const fs::path& path) {
  std::error_code ignored;
  return Json::parse(json_text(fs::canonical(path, ignored).string()));
}

/// An empty object if there is none, or it is damaged.
Json read_record(const fs::path& file) {
  std::ifstream stream(file);
  const Json record = Json::parse(stream, nullptr, /*allow_exceptions=*/false);
  return record.is_object() && record.contains("input") && record["input"].is_string()
             ? record
             : Json::object();
}

bool is_unchanged(Json& record, const Ledger::Stamp& stamp) {
  return record["input_bytes"] == stamp.bytes && record["input_modified"] == stamp.modified;
}

/// It tells a file that has been cut short, or has grown, from another in its place.
std::string digest_of_start(const fs::path& file, std::uintmax_t bytes = 256) {
  std::string start(std::min<std::uintmax_t>(bytes, 1 << 20), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return fmt::format("{:016x}", Digest().add(start).value());
}

/// As when a copy that was broken off has been completed.
bool has_only_grown(Json& record, const Ledger::Stamp& stamp) {
  return record["input_bytes"].is_number_unsigned() && record["input_bytes"] <= stamp.bytes &&
         record["input_start"] == digest_of_start(stamp.path, record["input_bytes"]);
}

/// Whether the file is the record's, or what a cut has left of that.
bool describes(Json& record, const fs::path& file) {
  if (record["bytes"].is_number() && record["bytes"] < fs::file_size(file)) return false;
  if (!record["start"].is_string()) return record["bytes"] == fs::file_size(file);
  return fs::is_empty(file) || record["start"] == digest_of_start(file);
}

/// Also if it has been moved, or another machine mounts it elsewhere.
bool is_of(Json& record, const Ledger::Stamp& stamp) {
  if (!record.contains("input")) return false;
  const std::string path = record["input"];
  std::error_code ignored;
  return path == stamp.path || same_file(path, stamp.path) ||
         (is_unchanged(record, stamp) && !fs::exists(path, ignored));
}

}  // namespace

Ledger::Stamp::Stamp(const fs::path& input) : path(whole_path(input)) {
  struct stat facts{};
  if (stat(input.c_str(), &facts) != 0) return;
  bytes = facts.st_size;
  modified = facts.st_mtim.tv_sec * 1'000'000'000LL + facts.st_mtim.tv_nsec;
}

Ledger::Ledger(fs::path results, std::string pipeline, const std::vector<Task>& tasks)
    : results_(std::move(results)), pipeline_(std::move(pipeline)) {
  for (const Task& task : tasks) inputs_.insert(whole_path(task.input.path));
}

fs::path Ledger::record_of(const fs::path& result) const {
  return results_ / ".edgepipe" / fmt::format("{:016x}", Digest().add(result.string()).value());
}

bool Ledger::is_finished(const Task& task, const Stamp& stamp) const {
  return std::ranges::all_of(task.results, [&](const fs::path& result) {
    Json record = read_record(record_of(result));
    std::error_code absent;
    const std::uintmax_t bytes = fs::file_size(results_ / result, absent);
    return !absent && is_of(record, stamp) && is_unchanged(record, stamp) &&
           record["pipeline"] == pipeline_ && record["bytes"] == bytes;
  });
}

std::string Ledger::reason_to_keep(const fs::path& result, const Stamp& stamp) const {
  Json record = read_record(record_of(result));
  if (!fs::is_regular_file(results_ / result) || !describes(record, results_ / result))
    return "no batch made it";
  if (!is_of(record, stamp)) return fmt::format("was made from '{}'", record.value("input", ""));
  if (!is_unchanged(record, stamp) && !has_only_grown(record, stamp))
    return "its input has changed since";
  return record["pipeline"] == pipeline_ ? "" : "was made with another pipeline or other options";
}

bool Ledger::check_free(const Task& task, const Stamp& stamp, bool overwrite) const {
  bool replaces = false;
  for (const fs::path& result : task.results) {
    const fs::path file = results_ / result;
    std::error_code ignored;
    if (!fs::exists(file, ignored)) continue;
    if (inputs_.contains(whole_path(file))) {
      throw Error(
          fmt::format("'{}' is also an input, which is never overwritten; choose another folder",
                      file.string()));
    }
    if (const std::string reason = overwrite ? "" : reason_to_keep(result, stamp);
        !reason.empty()) {
      throw Error(fmt::format(
          "'{}' already exists, and {}; choose another folder, or pass --overwrite to replace it",
          file.string(), reason));
    }
    replaces = true;
  }
  return replaces;
}

bool Ledger::has_finished_result(const Task& task) const {
  return std::ranges::any_of(task.results, [&](const fs::path& result) {
    std::error_code absent;
    const std::uintmax_t bytes = fs::file_size(results_ / result, absent);
    return !absent && read_record(record_of(result))["bytes"] == bytes;
  });
}

void Ledger::record(const Task& task, const Stamp& stamp, RunFiles& files, bool is_finished) const {
  for (const fs::path& result : task.results) {
    const fs::path made = files.find(results_ / result)->present_path();
    const Json record{
        {"format", kRecordFormat},
        {"result", result.string()},
        {"bytes", is_finished ? Json(fs::file_size(made)) : Json()},
        {"start", digest_of_start(made)},
        {"input", stamp.path},
        {"input_bytes", stamp.bytes},
        {"input_modified", stamp.modified},
        {"input_start", is_finished ? Json() : Json(digest_of_start(stamp.path, stamp.bytes))},
        {"pipeline", pipeline_}};
    PendingFile file(record_of(result), /*overwrite=*/true);
    file.write(json_text(record) + '\n');
    file.prepare();
    file.publish();
  }
}

void Ledger::make_folders(const Task& task) const {
  for (const fs::path& file : {record_of({}), results_ / task.results.front()}) {
    std::error_code error;
    fs::create_directories(file.parent_path(), error);
    if (error)
      throw Error(fmt::format("cannot make the folder '{}': {}", file.parent_path().string(),
                              error.message()));
  }
}

void Ledger::give_up(const Task& task) const {
  std::error_code ignored;
  for (const fs::path& result : task.results) {
    if (!fs::exists(results_ / result, ignored)) fs::remove(record_of(result), ignored);
  }
}

void Ledger::clear_up(const std::vector<Task>& tasks) const {
  std::vector<fs::path> files;
  for (const Task& task : tasks) {
    for (const fs::path& result : task.results)
      files.insert(files.end(), {results_ / result, record_of(result)});
  }
  remove_unfinished(files);
}

}  // namespace edgepipe::batch
