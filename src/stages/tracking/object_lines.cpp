#include "stages/tracking/object_lines.hpp"

#include <array>
#include <cerrno>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

using nlohmann::json;

constexpr std::size_t kLongestLine = 4'000'000;
constexpr std::size_t kLongestCause = 500;

const json& field(const json& owner, const char* key) {
  if (!owner.is_object() || !owner.contains(key)) throw Error(fmt::format("'{}' is missing", key));
  return owner[key];
}

double number_in(const json& owner, const char* key, double least, double most, const char* hint) {
  const json& value = field(owner, key);
  if (value.is_number() && value >= least && value <= most) return value;
  throw Error(fmt::format("'{}' must be {}", key, hint));
}

Object object_of(const json& entry) {
  constexpr const char* kPlace = "a fraction of the picture, not pixels or text";
  constexpr const char* kSize = "a fraction of the picture, from 0 to 1, not pixels or text";
  const json& box = field(entry, "box");
  if (!box.is_object()) throw Error("'box' must have the keys x, y, width and height");
  // Detectors overshoot the edges.
  const double x = number_in(box, "x", -1, 2, kPlace);
  const double y = number_in(box, "y", -1, 2, kPlace);
  const Bounds bounds{x, y, x + number_in(box, "width", 0, 3, kSize),
                      y + number_in(box, "height", 0, 3, kSize)};
  const json& name = field(entry, "class");
  std::string label;
  if (name.is_string()) label = name.get<std::string>();
  if (name.is_number_integer()) label = name.dump();
  if (label.empty() || label.size() > kLongestClass) {
    throw Error(
        fmt::format("'class' must be a whole number, or a name of 1 to {} bytes", kLongestClass));
  }
  return {number_in(entry, "score", 0, 1, "a number from 0 to 1"), bounds.clipped(), label};
}

ObjectLines::Line line_of(const std::string& text) {
  const json whole = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!whole.is_object()) throw Error("it must be one whole JSON object, in UTF-8 and without NaN");
  constexpr const char* kFrame = "a whole number, from 0 on";
  const double frame = number_in(whole, "frame", 0, 1e15, kFrame);
  if (frame != std::floor(frame)) throw Error(fmt::format("'frame' must be {}", kFrame));
  const json& entries = field(whole, "objects");
  if (!entries.is_array() || entries.size() > kMostObjects)
    throw Error(fmt::format("'objects' must be a list of at most {}", kMostObjects));
  const auto index = static_cast<std::int64_t>(frame);
  if (const json cause = whole.value("error", json()); !cause.is_null()) {
    const std::string words = cause.is_string() ? cause.get<std::string>() : "its detector failed";
    return {index, Failure{words.substr(0, kLongestCause)}};
  }
  Objects objects;
  for (const json& entry : entries) objects.push_back(object_of(entry));
  return {index, objects};
}

}  // namespace

ObjectLines::ObjectLines(std::filesystem::path path, bool waits, std::stop_token stop)
    : path_(std::move(path)), waits_(waits), stop_(std::move(stop)) {
  if (!waits_) return;
  if (!open_if_new()) throw UsageError(cannot_read(path_.string(), system_message(errno)));
}

bool ObjectLines::open_if_new() {
  struct stat file{};
  if (stat(path_.c_str(), &file) != 0) return false;
  is_pipe_ = S_ISFIFO(file.st_mode);
  if (reader_ && file.st_ino == inode_ && (is_pipe_ || file.st_size >= bytes_read_)) return false;
  try {
    reader_.emplace(path_, stop_);
  } catch (const Error& error) {
    throw BadLine(cannot_read(path_.string(), error.what()));
  }
  inode_ = file.st_ino;
  bytes_read_ = number_ = 0;
  unread_.clear();
  is_in_long_line_ = false;
  return true;
}

void ObjectLines::refuse(const std::string& cause) const {
  throw BadLine(fmt::format("{}:{}: {}", path_.string(), number_, cause));
}

std::optional<std::size_t> ObjectLines::read_more() {
  std::array<char, 16384> bytes{};
  if (!reader_) return std::nullopt;
  try {
    const std::optional count = reader_->read_some(bytes.data(), bytes.size(), waits_);
    unread_.append(bytes.data(), count.value_or(0));
    bytes_read_ += static_cast<std::int64_t>(count.value_or(0));
    return count;
  } catch (const Error& error) {
    throw BadLine(cannot_read(path_.string(), error.what()));
  }
}

std::optional<std::string> ObjectLines::next_text() {
  for (std::size_t searched = 0;;) {
    const std::size_t end = unread_.find('\n', searched);
    if (end != std::string::npos) {
      std::string text = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      searched = 0;
      if (std::exchange(is_in_long_line_, false)) continue;
      ++number_;
      return text;
    }
    if (is_in_long_line_) unread_.clear();
    if (unread_.size() > kLongestLine) {
      is_in_long_line_ = true;
      ++number_;
      refuse(fmt::format("it is longer than {}", byte_size(kLongestLine)));
    }
    searched = unread_.size();
    const std::optional count = read_more();
    // The last line may lack its end, but a live file's may also be half written.
    if (count == 0U && !unread_.empty() && (waits_ || json::accept(unread_))) {
      unread_ += '\n';
    } else if (count == 0U || (!count && (!waits_ || stop_.stop_requested()))) {
      if (!waits_ && reader_) open_if_new();
      return std::nullopt;
    }
  }
}

std::optional<ObjectLines::Line> ObjectLines::next() {
  if (!reader_) open_if_new();
  while (const std::optional<std::string> text = next_text()) {
    if (text->find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      return line_of(*text);
    } catch (const Error& error) {
      refuse(error.what());
    }
  }
  return std::nullopt;
}

}  // namespace edgepipe
