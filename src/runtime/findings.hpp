#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/results.hpp"

/// What a run's stages have found, in sum.
namespace edgepipe {

/// Of one detector. An object counts in each frame that has it.
struct ObjectTotals {
  std::string name = {};
  std::int64_t frames = 0;  ///< That it has looked at.
  std::int64_t frames_with_objects = 0;
  std::map<std::string, std::int64_t> by_class = {};

  void add(const Objects& objects);
};

struct EventTotals {
  std::string name;
  std::int64_t total = 0;
  std::optional<std::int64_t> forward = {};  ///< For a line. The rest went back.
};

std::string describe(const ObjectTotals& totals);
std::string describe(const EventTotals& totals);

}  // namespace edgepipe
