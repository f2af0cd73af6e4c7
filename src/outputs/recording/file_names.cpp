#include "outputs/recording/file_names.hpp"

#include <array>
#include <cerrno>
#include <memory>
#include <regex>

#include <dirent.h>
#include <fmt/core.h>

namespace edgepipe {
namespace fs = std::filesystem;
namespace {

constexpr const char* kDateFormat = "%Y-%m-%d_%H-%M-%SZ";
const std::string kDatePattern = R"(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\dZ)";

/// Not _1 or _2026, which somebody has added to keep the file.
const std::string kNumberPattern = R"((?:_[2-9]|_[1-9]\d\d?)?)";

}  // namespace

FileNames::FileNames(fs::path path)
    : path_(std::move(path)), folder_(path_.has_parent_path() ? path_.parent_path() : ".") {}

fs::path FileNames::unused_name(Date first_frame) const {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(first_frame);
  std::tm utc{};
  std::array<char, 64> date{};
  std::strftime(date.data(), date.size(), kDateFormat, gmtime_r(&seconds, &utc));
  for (int number = 1;; ++number) {
    fs::path name = name_with(date.data(), number);
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(name, ignored))) return name;
  }
}

fs::path FileNames::name_at(Duration first_frame, int number) const {
  const auto ms = std::chrono::round<std::chrono::milliseconds>(first_frame).count();
  return name_with(fmt::format("{:02}h{:02}m{:02}.{:03}s", ms / 3'600'000, ms / 60'000 % 60,
                               ms / 1000 % 60, ms % 1000),
                   number);
}

fs::path FileNames::name_with(const std::string& time, int number) const {
  return folder_ / fmt::format("{}_{}{}{}", stem_, time,
                               number > 1 ? fmt::format("_{}", number) : "", extension_);
}

bool FileNames::is_own(std::string_view name) const {
  static const std::regex kTime("_(" + kDatePattern + R"(|\d+h\d\dm\d\d\.\d{3}s))" +
                                kNumberPattern);
  return name.size() > stem_.size() + extension_.size() && name.starts_with(stem_) &&
         name[stem_.size()] == '_' && name.ends_with(extension_) &&
         std::regex_match(name.begin() + stem_.size(), name.end() - extension_.size(), kTime);
}

/// `std::filesystem` takes five times as long, since it takes each path apart.
std::error_code FileNames::list_folder(const std::function<void(std::string_view)>& visit) const {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(folder_.c_str()), closedir);
  if (!folder) return {errno, std::generic_category()};
  while (const dirent* entry = readdir(folder.get())) {
    const bool is_link = entry->d_type == DT_UNKNOWN ? fs::is_symlink(folder_ / entry->d_name)
                                                     : entry->d_type == DT_LNK;
    if (!is_link) visit(entry->d_name);
  }
  return {};
}

bool FileNames::is_dated(const std::string& name) const {
  return name.find('Z', stem_.size()) != std::string::npos;
}

Date FileNames::date_in(const std::string& name) const {
  std::tm utc{};
  strptime(&name[stem_.size() + 1], kDateFormat, &utc);
  return std::chrono::system_clock::from_time_t(timegm(&utc));
}

std::string recording_of(std::string_view file) {
  static const std::regex kName("(.+)_" + kDatePattern + kNumberPattern + R"((\.\w+))");
  std::match_results<std::string_view::const_iterator> found;
  return std::regex_match(file.begin(), file.end(), found, kName) ? found.str(1) + found.str(2)
                                                                  : "";
}

}  // namespace edgepipe
