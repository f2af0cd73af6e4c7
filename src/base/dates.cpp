#include "base/dates.hpp"

#include <ctime>
#include <regex>
#include <set>

#include <fmt/chrono.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

using std::chrono::system_clock;

std::tm local_parts(std::time_t time) {
  std::tm parts{};
  localtime_r(&time, &parts);
  return parts;
}

/// Those at which the local clocks show what UTC's show at `shown`.
std::set<std::time_t> times_that_show(std::time_t shown) {
  constexpr std::time_t kDay = 86400;
  std::set<std::time_t> times;
  for (const std::time_t near : {shown - kDay, shown + kDay}) {
    const long offset = local_parts(near).tm_gmtoff;
    if (local_parts(shown - offset).tm_gmtoff == offset) times.insert(shown - offset);
  }
  return times;
}

}  // namespace

Date parse_date(const std::string& text, const Origin& origin) {
  static const std::regex kDate(
      R"( *(19[7-9]\d|2[01]\d\d)-(\d\d)-(\d\d)(?:[T ](\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?)"
      R"( ?(Z|([+-])([01]\d)(?::?([0-5]\d))?)?)? *)",
      std::regex::icase);
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(origin, fmt::format("'{}' {}", printable(text), cause));
  };
  static const std::regex kInFileName(R"(_(\d\d)-(\d\d)-(\d\d)Z)");
  const std::string iso =
      text.size() > 64 ? "" : std::regex_replace(text, kInFileName, "T$1:$2:$3Z");
  std::smatch found;
  if (!std::regex_match(iso, found, kDate))
    refuse(
        "is no date and time; write it as 2026-12-25T14:05, with seconds and a zone if you like");
  const auto number = [&](int part) { return found[part].matched ? std::stoi(found[part]) : 0; };
  const std::chrono::year_month_day day{std::chrono::year(number(1)), std::chrono::month(number(2)),
                                        std::chrono::day(number(3))};
  const int seconds = 3600 * number(4) + 60 * number(5) + number(6);
  if (!day.ok() || seconds > 86400) refuse("is not in the calendar");
  const std::time_t shown = system_clock::to_time_t(std::chrono::sys_days(day)) + seconds;
  const Duration fraction = from_seconds(to_number("0." + found[7].str() + "0"));
  if (found[8].matched) {
    const int offset = (found[9] == "-" ? -60 : 60) * (60 * number(10) + number(11));
    return system_clock::from_time_t(shown - offset) + fraction;
  }
  const std::set<std::time_t> times = times_that_show(shown);
  if (times.empty()) refuse("did not occur here, since the clocks went forward");
  const Date first = system_clock::from_time_t(*times.begin());
  if (times.size() > 1) {
    refuse(fmt::format("occurred twice here, since the clocks went back; write {} or {}",
                       local_date(first), local_date(system_clock::from_time_t(*times.rbegin()))));
  }
  return first + fraction;
}

std::string iso_date(Date date) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(date);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(system_clock::to_time_t(seconds)),
                     (date - seconds) / std::chrono::milliseconds(1));
}

std::string local_date(Date date) {
  const std::tm parts =
      local_parts(system_clock::to_time_t(std::chrono::round<std::chrono::seconds>(date)));
  const long minutes = std::abs(parts.tm_gmtoff) / 60;
  return fmt::format("{:%FT%T}{}{:02}:{:02}", parts, parts.tm_gmtoff < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}

}  // namespace edgepipe
