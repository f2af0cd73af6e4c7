#include "runtime/findings.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include <fmt/core.h>

#include "base/text.hpp"

namespace edgepipe {
namespace {

std::string counted(std::int64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

void ObjectTotals::add(const Objects& objects) {
  constexpr std::size_t kMostClasses = 1000;  // A user's detector may name each object anew.
  ++frames;
  if (!objects.empty()) ++frames_with_objects;
  for (const Object& object : objects) {
    if (by_class.size() < kMostClasses || by_class.contains(object.label)) ++by_class[object.label];
  }
}

std::string describe(const ObjectTotals& totals) {
  constexpr std::size_t kNamedClasses = 4;
  const std::string frames = counted(totals.frames, "frame");
  if (totals.frames_with_objects == 0) return "nothing in " + frames;
  std::vector<std::pair<std::string, std::int64_t>> classes(totals.by_class.begin(),
                                                            totals.by_class.end());
  std::ranges::stable_sort(classes, std::greater{}, [](const auto& entry) { return entry.second; });
  std::vector<std::string> words;
  for (const auto& [label, count] :
       std::span(classes).first(std::min(classes.size(), kNamedClasses)))
    words.push_back(fmt::format("{} ({}x)", label, count));
  if (classes.size() > kNamedClasses) words.emplace_back("others");
  return fmt::format("{}, in {} of {}", join(words), totals.frames_with_objects, frames);
}

std::string describe(const EventTotals& totals) {
  if (!totals.forward) return counted(totals.total, "event");
  return fmt::format("{}, {} forward and {} back", counted(totals.total, "crossing"),
                     *totals.forward, totals.total - *totals.forward);
}

}  // namespace edgepipe
