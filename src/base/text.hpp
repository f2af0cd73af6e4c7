#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace edgepipe {

std::string lower_case(std::string_view text);

std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");

bool contains(const std::vector<std::string>& items, std::string_view item);

/// Escapes control characters, so that a user's text cannot break a line or drive a terminal.
std::string printable(std::string_view text);

/// NaN if the text is no number.
double to_number(std::string_view text);

/// "3.1 MB"
std::string byte_size(std::uint64_t bytes);

/// "cannot read 'NAME': CAUSE"
std::string cannot_read(const std::string& name, const std::string& cause);
std::string cannot_write(const std::string& name, const std::string& cause);

inline constexpr const char* kDiskIsFull = "the disk is full; free some space, or write elsewhere";

/// Every such message has the same words for it, or the C library's.
bool tells_of_full_disk(const std::string& message);

/// What the C library says of an `errno` value.
std::string system_message(int error_number);

/// The same for a file that cannot be written, with the remedy under systemd's sandbox.
std::string write_failure(int error_number);

/// The valid name that an unknown one may be a slip for.
std::optional<std::string> near_name(std::string_view unknown,
                                     const std::vector<std::string>& valid);

/// The remedy for an unknown name: the nearest valid one, or all of them when none is near.
std::string suggest(std::string_view unknown, const std::vector<std::string>& valid);

/// The `name` of each item, list after list.
template <typename... Lists>
std::vector<std::string> names_of(const Lists&... lists) {
  std::vector<std::string> names;
  names.reserve((std::size(lists) + ...));
  const auto add = [&](const auto& items) {
    for (const auto& item : items) names.emplace_back(item.name);
  };
  (add(lists), ...);
  return names;
}

/// One list after the other.
template <typename Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The item with this `name`, or null.
template <typename Items>
auto find_named(Items& items, std::string_view name) -> decltype(&*std::begin(items)) {
  for (auto& item : items) {
    if (item.name == name) return &item;
  }
  return nullptr;
}

}  // namespace edgepipe
