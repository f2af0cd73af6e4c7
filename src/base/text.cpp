#include "base/text.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <system_error>
#include <utility>

#include <fmt/core.h>

namespace edgepipe {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += separator;
    text += item;
  }
  return text;
}

bool contains(const std::vector<std::string>& items, std::string_view item) {
  return std::ranges::find(items, item) != items.end();
}

std::string printable(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7f) {
      escaped += fmt::format("\\x{:02x}", code);
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

double to_number(std::string_view text) {
  const char* end = text.data() + text.size();
  double number = 0;
  const auto result = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
  return result.ec == std::errc{} && result.ptr == end ? number : std::nan("");
}

std::string byte_size(std::uint64_t bytes) {
  const auto value = static_cast<double>(bytes);
  if (value >= 1e9) return fmt::format("{:.1f} GB", value / 1e9);
  if (value >= 1e6) return fmt::format("{:.1f} MB", value / 1e6);
  if (value >= 1e3) return fmt::format("{:.1f} kB", value / 1e3);
  return fmt::format("{} B", bytes);
}

std::string cannot_read(const std::string& name, const std::string& cause) {
  return fmt::format("cannot read '{}': {}", name, cause);
}

std::string cannot_write(const std::string& name, const std::string& cause) {
  return fmt::format("cannot write '{}': {}", name, cause);
}

std::string system_message(int error_number) {
  return std::generic_category().message(error_number);
}

bool tells_of_full_disk(const std::string& message) {
  return message.find("the disk is full") != std::string::npos ||
         message.find(system_message(ENOSPC)) != std::string::npos;
}

std::string write_failure(int error_number) {
  const bool is_barred = error_number == EROFS || error_number == EACCES;
  const bool is_unit = std::getenv("STATE_DIRECTORY") != nullptr;
  return system_message(error_number) +
         (is_barred && is_unit ? "; the service's user must own the folder, and 'systemctl edit "
                                 "edgepipe' must add it to ReadWritePaths"
                               : "");
}

std::optional<std::string> near_name(std::string_view unknown,
                                     const std::vector<std::string>& valid) {
  if (valid.empty()) return std::nullopt;
  constexpr std::size_t kLongestCompared = 100;
  const std::string word = lower_case(unknown.substr(0, kLongestCompared));
  const auto distance = [&](const std::string& name) {
    return edit_distance(word, lower_case(name));
  };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  // Two letters may be swapped. Two other slips make a short name another word: "blur" and "lut".
  const std::size_t most = std::ranges::is_permutation(word, nearest) ? 2 : 1;
  if (distance(nearest) > std::max(most, nearest.size() / 2)) return std::nullopt;
  return nearest;
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& valid) {
  if (const std::optional meant = near_name(unknown, valid))
    return fmt::format("did you mean '{}'?", *meant);
  return valid.empty() ? "there is none to choose from" : "use one of: " + join(valid);
}

}  // namespace edgepipe
